! C's maths functions for reals of kind wp. NAMED adds the kind's suffix.
#define UNARY(name, formula) \
  ELEMENTAL real(wp) function name(x) result(r); real(wp), value :: x; r = formula; end function
#define BINARY(name, formula) \
  ELEMENTAL real(wp) function name(x, y) result(r); real(wp), value :: x, y; r = formula; end function
  UNARY(NAMED(fabs), abs(x))
  UNARY(NAMED(cbrt), cuf_cbrt(x))
  UNARY(NAMED(exp2), cuf_pow(2.0_wp, x))
  UNARY(NAMED(exp10), cuf_exp10(x))
  UNARY(NAMED(expm1), cuf_expm1(x))
  UNARY(NAMED(log2), cuf_log2(x))
  UNARY(NAMED(log1p), cuf_log1p(x))
  UNARY(NAMED(lgamma), cuf_log_gamma(x))
  UNARY(NAMED(tgamma), cuf_gamma(x))
  UNARY(NAMED(ceil), __cuf_round_up(x))
  UNARY(NAMED(trunc), aint(x))
  UNARY(NAMED(round), anint(x))
  UNARY(NAMED(rint), round_to_even(x))
  UNARY(NAMED(nearbyint), round_to_even(x))
  BINARY(NAMED(pow), cuf_pow(x, y))
  BINARY(NAMED(fmod), cuf_mod(x, y))
  BINARY(NAMED(fdim), cuf_dim(x, y))
  BINARY(NAMED(fmax), max(x, y))
  BINARY(NAMED(fmin), min(x, y))
  BINARY(NAMED(copysign), sign(x, y))

  ELEMENTAL real(wp) function NAMED(fma)(x, y, z) result(r)
    real(wp), value :: x, y, z
    r = __cuf_fma(x, y, z)
  end function

  ELEMENTAL real(wp) function NAMED(ldexp)(x, n) result(r)
    real(wp), value :: x
    integer(4), value :: n
    r = cuf_scale(x, n)
  end function
