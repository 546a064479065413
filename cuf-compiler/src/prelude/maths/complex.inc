! The complex functions, on their principal branches. The sign of a zero chooses the side of a cut.

  ! a * b + c * d, accurate also where the products cancel.
  ELEMENTAL real(wp) function sum_of_products(a, b, c, d)
    real(wp), value :: a, b, c, d
    sum_of_products = fma(a, b, c * d) - fma(-c, d, c * d)
  end function

  ! a * b, but an exact zero b stays zero beside an infinite or NaN a.
  ELEMENTAL real(wp) function times_or_zero(a, b)
    real(wp), value :: a, b
    times_or_zero = merge(sign(one, merge(a, one, a == a)), a, b == 0) * b
  end function

  ELEMENTAL complex(wp) function times_i(z)
    complex(wp), value :: z
    times_i = cmplx(-aimag(z), real(z), wp)
  end function

  ELEMENTAL complex(wp) function over_i(z)
    complex(wp), value :: z
    over_i = cmplx(aimag(z), -real(z), wp)
  end function

  ELEMENTAL real(wp) function abs_complex(a)
    complex(wp), value :: a
    abs_complex = hypot_real(real(a), aimag(a))
  end function

  ! Both operands are scaled to near 1, so nothing overflows unless the result does.
  ELEMENTAL complex(wp) function divide_complex(x, y) result(q)
    complex(wp), value :: x, y
    real(wp) :: a, b, c, d, norm
    integer :: m, n
    m = safe_exponent(real(x), aimag(x))
    n = safe_exponent(real(y), aimag(y))
    a = real(x) * power_of_two(-m)
    b = aimag(x) * power_of_two(-m)
    c = real(y) * power_of_two(-n)
    d = aimag(y) * power_of_two(-n)
    norm = sum_of_products(c, c, d, d)
    q = cmplx(scaled(sum_of_products(a, c, b, d) / norm, m - n), scaled(sum_of_products(b, c, -a, d) / norm, m - n), wp)
  end function

  ELEMENTAL complex(wp) function sqrt_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: x, y, larger, smaller
    integer :: n
    n = shifta(safe_exponent(real(z), aimag(z)), 1)
    x = abs(real(z)) * power_of_two(-2 * n)
    y = aimag(z) * power_of_two(-2 * n)
    larger = sqrt(half * (x + sqrt(fma(x, x, y * y)))) * power_of_two(n)
    smaller = merge(zero, abs(aimag(z)) / (two * larger), larger == 0)
    if (abs(y) > largest) then
      larger = infinity()
      smaller = larger
    end if
    w = cmplx(merge(smaller, larger, real(z) < 0), sign(merge(larger, smaller, real(z) < 0), aimag(z)), wp)
  end function

  ELEMENTAL complex(wp) function exp_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: x, y
    x = real(z)
    y = merge(zero, aimag(z), x < -largest .and. .not. abs(aimag(z)) <= largest)
    w = cmplx(exp_times(x, one, cos_real(y)), exp_times(x, one, sin_real(y)), wp)
  end function

  ! exp(x) * share * factor, which may be finite when exp(x) is not.
  ELEMENTAL real(wp) function exp_times(x, share, factor) result(y)
    real(wp), value :: x, share, factor
    real(wp) :: e
    logical :: is_large
    is_large = x > bias * ln2
    e = exp_real(merge(half * x, x, is_large))
    y = times_or_zero(merge(e, one, is_large), times_or_zero(e * share, factor))
  end function

  ELEMENTAL complex(wp) function log_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: a, b, u, u_low
    integer :: n
    ! |z|**2 - 1 in twice the precision, since the logarithm vanishes on the unit circle.
    n = safe_exponent(real(z), aimag(z))
    n = merge(0, n, n == -1)
    a = real(z) * power_of_two(-n)
    b = aimag(z) * power_of_two(-n)
    if (n == 1 - bias) then
      u = fma(real(n, wp), ln2, fma(real(n, wp), ln2_low, log_real(hypot_real(a, b))))
    else
      u = -1
      u_low = 0
      call add_long(u, u_low, (a * a), fma(a, a, -(a * a)))
      call add_long(u, u_low, (b * b), fma(b, b, -(b * b)))
      u = half * log_one_plus(u + u_low, sum_error(u, u_low, u + u_low), 2 * n)
    end if
    w = cmplx(merge(infinity(), u, max(abs(a), abs(b)) > largest), atan2_real(aimag(z), real(z)), wp)
  end function

  ELEMENTAL complex(wp) function pow_complex(x, y) result(w)
    complex(wp), value :: x, y
    if (aimag(y) == 0 .and. aint(real(y)) == real(y) .and. abs(real(y)) <= 64) then
      w = pow_complex_integer(x, int(real(y), 8))
    else if (real(x) == 0 .and. aimag(x) == 0 .and. real(y) > 0) then
      w = 0
    else
      w = exp_complex(y * log_complex(x))
    end if
  end function

  ELEMENTAL complex(wp) function pow_complex_integer(x, y) result(w)
    complex(wp), value :: x
    integer(8), value :: y
    complex(wp) :: square
    integer(8) :: rest
    square = x
    if (y < 0) square = divide_complex(cmplx(one, zero, wp), x)
    rest = abs(y)
    w = merge(square, cmplx(one, zero, wp), iand(rest, 1_8) /= 0)
    do while (shiftr(rest, 1) /= 0)
      rest = shiftr(rest, 1)
      square = square * square
      if (iand(rest, 1_8) /= 0) w = w * square
    end do
  end function

  ! cosh(x) * factor or sinh(x) * factor, given the function's value f, which may have overflowed.
  ELEMENTAL real(wp) function hyperbolic_times(f, x, factor) result(y)
    real(wp), value :: f, x, factor
    y = times_or_zero(f, factor)
    if (abs(f) > largest) y = exp_times(abs(x), sign(half, f), factor)
  end function

  ELEMENTAL complex(wp) function sinh_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: x, y
    x = real(z)
    y = aimag(z)
    w = cmplx(hyperbolic_times(sinh_real(x), x, cos_real(y)), hyperbolic_times(cosh_real(x), x, sin_real(y)), wp)
  end function

  ELEMENTAL complex(wp) function cosh_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: x, y
    x = real(z)
    y = aimag(z)
    w = cmplx(hyperbolic_times(cosh_real(x), x, cos_real(y)), hyperbolic_times(sinh_real(x), x, sin_real(y)), wp)
  end function

  ELEMENTAL complex(wp) function tanh_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: x, s, c, sh, norm
    x = real(z)
    s = sin_real(aimag(z))
    c = cos_real(aimag(z))
    if (abs(x) > 20) then
      w = cmplx(sign(one, x), times_or_zero((4 * s) * c, exp_real(-two * abs(x))), wp)
    else
      sh = sinh_real(x)
      norm = fma(sh, sh, c * c)
      w = cmplx((half * sinh_real(two * x)) / norm, (s * c) / norm, wp)
    end if
  end function

  ELEMENTAL complex(wp) function sin_complex(z)
    complex(wp), value :: z
    sin_complex = over_i(sinh_complex(times_i(z)))
  end function

  ELEMENTAL complex(wp) function cos_complex(z)
    complex(wp), value :: z
    cos_complex = cosh_complex(times_i(z))
  end function

  ELEMENTAL complex(wp) function tan_complex(z)
    complex(wp), value :: z
    tan_complex = over_i(tanh_complex(times_i(z)))
  end function

  ! With p = sqrt(1 + z) and q = sqrt(1 - z), asin(z) and acos(z) have this imaginary part, up to its sign (Kahan).
  ELEMENTAL real(wp) function arc_height(z, p, q) result(h)
    complex(wp), value :: z, p, q
    if (is_far_out(z)) then
      h = sign(real(log_complex(z)) + (ln2 + ln2_low), aimag(z))
    else
      h = sign(asinh_real(fma(real(q), aimag(p), -(aimag(q) * real(p)))), aimag(z))
    end if
  end function

  ! Whether 1 vanishes beside z**2.
  ELEMENTAL logical function is_far_out(z)
    complex(wp), value :: z
    is_far_out = max(abs(real(z)), abs(aimag(z))) > two**fraction_bits
  end function

  ELEMENTAL complex(wp) function asin_complex(z) result(w)
    complex(wp), value :: z
    complex(wp) :: p, q
    real(wp) :: adjacent
    p = sqrt_complex(cmplx(one + real(z), aimag(z), wp))
    q = sqrt_complex(cmplx(one - real(z), -aimag(z), wp))
    adjacent = merge(abs(aimag(z)), fma(real(q), real(p), -(aimag(q) * aimag(p))), is_far_out(z))
    w = cmplx(atan2_real(real(z), adjacent), arc_height(z, p, q), wp)
  end function

  ELEMENTAL complex(wp) function acos_complex(z) result(w)
    complex(wp), value :: z
    complex(wp) :: p, q
    p = sqrt_complex(cmplx(one + real(z), aimag(z), wp))
    q = sqrt_complex(cmplx(one - real(z), -aimag(z), wp))
    if (is_far_out(z)) then
      w = cmplx(atan2_real(abs(aimag(z)), real(z)), -arc_height(z, p, q), wp)
    else
      w = cmplx(two * atan2_real(real(q), real(p)), -arc_height(z, p, q), wp)
    end if
  end function

  ELEMENTAL complex(wp) function asinh_complex(z)
    complex(wp), value :: z
    asinh_complex = over_i(asin_complex(times_i(z)))
  end function

  ELEMENTAL complex(wp) function acosh_complex(z) result(w)
    complex(wp), value :: z
    w = acos_complex(z)
    w = cmplx(abs(aimag(w)), sign(real(w), aimag(z)), wp)
  end function

  ELEMENTAL complex(wp) function atanh_complex(z) result(w)
    complex(wp), value :: z
    real(wp) :: a, b, along, across
    a = abs(real(z))
    b = abs(aimag(z))
    if (is_far_out(z)) then
      along = merge(zero, real(divide_complex(cmplx(one, zero, wp), z)), max(a, b) > largest)
      across = half_pi
    else
      along = 0.25_wp * log_one_plus((4 * a) / fma(one - a, one - a, b * b), zero, 0)
      ! Beside the pole, b * b could underflow.
      if (a == 1 .and. b < epsilon(one)) along = half * ((ln2 + ln2_low) - log_real(b))
      across = half * atan2_real(two * b, fma(one - a, one + a, -(b * b)))
    end if
    w = cmplx(sign(along, real(z)), sign(across, aimag(z)), wp)
  end function

  ELEMENTAL complex(wp) function atan_complex(z)
    complex(wp), value :: z
    atan_complex = over_i(atanh_complex(times_i(z)))
  end function
