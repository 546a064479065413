! ieee_arithmetic for reals of kind wp.
  private
  integer(wp), parameter :: quiet_bit = 2_wp**(digits(1.0_wp) - 2), infinite_bits = huge(1_wp) - (2 * quiet_bit - 1)

  generic, public :: ieee_is_nan => is_nan_of
  generic, public :: ieee_is_finite => is_finite_of
  generic, public :: ieee_is_normal => is_normal_of
  generic, public :: ieee_signbit => signbit_of
  generic, public :: ieee_is_negative => is_negative_of
  generic, public :: ieee_unordered => unordered_of
  generic, public :: ieee_class => class_of
  generic, public :: ieee_value => value_of
  generic, public :: ieee_copy_sign => copy_sign_of
  generic, public :: ieee_fma => fma_of
  generic, public :: ieee_rint => rint_of
  generic, public :: ieee_max_num => max_num_of
  generic, public :: ieee_min_num => min_num_of
  generic, public :: ieee_scalb => scalb_of
  generic, public :: ieee_logb => logb_of
  generic, public :: ieee_next_after => next_after_of
contains
  ELEMENTAL logical function is_nan_of(x) result(r)
    real(wp), value :: x
    r = x /= x
  end function

  ELEMENTAL logical function is_finite_of(x) result(r)
    real(wp), value :: x
    r = abs(x) <= huge(x)
  end function

  ELEMENTAL logical function is_normal_of(x) result(r)
    real(wp), value :: x
    r = is_finite_of(x) .and. (x == 0 .or. abs(x) >= tiny(x))
  end function

  ELEMENTAL logical function signbit_of(x) result(r)
    real(wp), value :: x
    r = transfer(x, 0_wp) < 0
  end function

  ELEMENTAL logical function is_negative_of(x) result(r)
    real(wp), value :: x
    r = signbit_of(x) .and. x == x
  end function

  ELEMENTAL logical function unordered_of(x, y) result(r)
    real(wp), value :: x, y
    r = x /= x .or. y /= y
  end function

  ELEMENTAL type(ieee_class_type) function class_of(x) result(r)
    real(wp), value :: x
    r%which = merge(merge(10, 8, x == 0), merge(6, 4, is_finite_of(x)), abs(x) < tiny(x)) - merge(1, 0, signbit_of(x))
    if (x /= x) r%which = merge(2, 1, iand(transfer(x, 0_wp), quiet_bit) /= 0)
  end function

  ELEMENTAL real(wp) function value_of(x, class) result(r)
    real(wp), value :: x
    type(ieee_class_type), intent(in) :: class
    select case (class%which)
    case (1)
      r = transfer(ior(infinite_bits, 1_wp), x)
    case (3, 4)
      r = transfer(infinite_bits, x)
    case (5, 6)
      r = 1
    case (7, 8)
      r = transfer(quiet_bit, x)
    case (9, 10)
      r = 0
    case default
      r = transfer(ior(infinite_bits, quiet_bit), x)
    end select
    if (class%which > 1 .and. iand(class%which, 1) == 1) r = -r
  end function

  ELEMENTAL real(wp) function copy_sign_of(x, y) result(r)
    real(wp), value :: x, y
    r = sign(x, y)
  end function

  ELEMENTAL real(wp) function fma_of(a, b, c) result(r)
    real(wp), value :: a, b, c
    r = fma(a, b, c)
  end function

  ELEMENTAL real(wp) function rint_of(x) result(r)
    real(wp), value :: x
    r = round_to_even(x)
  end function

  ELEMENTAL real(wp) function max_num_of(x, y) result(r)
    real(wp), value :: x, y
    r = max(x, y)
  end function

  ELEMENTAL real(wp) function min_num_of(x, y) result(r)
    real(wp), value :: x, y
    r = min(x, y)
  end function

  ELEMENTAL real(wp) function scalb_of(x, i) result(r)
    real(wp), value :: x
    integer, value :: i
    r = scale(x, i)
  end function

  ELEMENTAL real(wp) function logb_of(x) result(r)
    real(wp), value :: x
    r = merge(merge(-1 / abs(x), real(exponent(x) - 1, wp), x == 0), abs(x), is_finite_of(x))
  end function

  ELEMENTAL real(wp) function next_after_of(x, y) result(r)
    real(wp), value :: x, y
    r = merge(x + y, merge(x, nearest(x, y - x), x == y), unordered_of(x, y))
  end function
