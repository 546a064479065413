! real(16) and complex(16): constants, arithmetic, arrays, functions, and input and output.
module quad_things
  use iso_fortran_env, only: qp => real128
  implicit none
  real(qp), parameter :: pi = 4 * atan(1.0_qp), third = 1.0_qp / 3, table(3) = sqrt([2.0_qp, 3.0_qp, 5.0_qp])
  complex(qp), parameter :: turn = exp((0, 1) * pi / 3), square = conjg(turn)**2
  real(qp) :: kept = 0.1_qp

  type :: mixed
    integer(1) :: tag = 1
    real(qp) :: value = -third
  end type

  interface describe
    module procedure of_double, of_quad
  end interface
contains
  integer function of_double(x)
    real(8), intent(in) :: x
    of_double = 8
  end function

  integer function of_quad(x)
    real(qp), value :: x
    of_quad = merge(16, 0, x == third)
  end function

  recursive complex(qp) function powered(z, n) result(w)
    complex(qp), intent(in) :: z
    integer, intent(in) :: n
    w = 1
    if (n > 0) w = z * powered(z, n - 1)
  end function
end module

program quad
  use quad_things
  use ieee_arithmetic
  implicit none
  character(*), parameter :: rounded = '(*(es42.30e4))'
  real(qp) :: x, y, zero, list(5)
  real(qp), allocatable :: grid(:, :)
  complex(qp) :: z
  type(mixed) :: pair(2)
  class(*), allocatable :: anything
  character(200) :: text
  integer :: i, unit
  namelist /group/ x, z
  common /padded/ i, y

  zero = command_argument_count()
  print *, pi, third, table
  print rounded, turn, square
  print *, gamma(61.72812d0), gamma(-20.5d0), log_gamma(-2.457d0), gamma(5.0)
  print *, huge(x), tiny(x), epsilon(x), digits(x), precision(x), range(x), minexponent(x), maxexponent(x)
  print *, kind(1q0), selected_real_kind(30), storage_size(z), sizeof(pair), describe(third), describe(1d0)
  print *, real(9007199254740993_8, qp), int(2.0_qp**62 + 1.5, 8), real(third, 8), real(third), real(0.1d0, qp)

  x = 22 + zero
  y = x / 7 - kept
  print *, y, -y, y**3, y**(-2), y * 1e30_qp, y * 1e40_qp, y / 1e3, zero, real(y), int(y * 1d17, 8)
  print *, x < y, max(x, y), min(x, y, third), sign(x, -y), dim(x, y), mod(x, y), modulo(-x, y)
  print *, nint(y), floor(-y), ceiling(y), aint(-y), anint(y + 0.5), exponent(y), fraction(y), scale(y, -16400)
  print *, spacing(y), rrspacing(y), nearest(y, -1.0) - y, set_exponent(y, 10), sqrt(y), hypot(zero + 3, zero + 4)

  list = [1e-4000_qp, 1e-20_qp, 0.3_qp, 0.99_qp, -0.5_qp] + zero
  print rounded, asin(list), acos(list), atanh(list), log(abs(list)), log10(abs(list))
  list = [1e-40_qp, -2.75_qp, 0.3_qp, 9.5_qp, 101.25_qp] + zero
  print rounded, exp(list), sin(list), cos(list), tan(list), atan(list), atan2(list, -y), sinh(list), cosh(list)
  print rounded, tanh(list), asinh(list), acosh(1 + list(2:)**2), erf(list), erfc(list), gamma(list), log_gamma(list)
  print rounded, sin(x * 1e300_qp), sin(pi + zero), y**list, (-x)**(zero + 3), log_gamma(x * 1000), exp(x * 500)
  print *, exp(x * 1000), exp(-x * 1000), log(zero), isnan(sqrt(-x)), isnan(asin(x)), atan(1 / zero), zero**y

  z = cmplx(y, -third, qp)
  print *, z, z * z + 1, conjg(z), z%im, powered(z, 2), cmplx(z, kind=8)
  print rounded, abs(z), 1 / z, z**5, z**(-2), z**z, sqrt(-z), exp(z), log(z), sin(z), cos(z), tan(z), sinh(z)
  print rounded, cosh(z), tanh(z), asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z)

  grid = reshape([(i / x, i = 1, 6)], [2, 3])
  print *, sum(grid, 1), product(grid), maxval(grid), minloc(grid), maxval(grid, grid < 0)
  print rounded, norm2(grid), matmul(grid, transpose(grid)), dot_product([z], [z]), dot_product([turn], [(2, 3)])
  pair(2)%value = x
  anything = y
  select type (anything)
  type is (real(qp))
    print *, anything, pair, transfer(anything, [0_8])
  end select
  print *, ieee_is_nan(ieee_value(x, ieee_quiet_nan)), ieee_is_finite(x / zero), ieee_class(-x) == ieee_negative_normal

  print '(f40.35, 1x, f0.2, e20.10, d15.5, en16.4, 3g20.8, 1x, g0, ru, f8.3, z33)', y, x * 1e33_qp, y, y, y * 1e5, &
    y, y * 1e8, 0.099999999999_qp, y, y, y
  text = '1.00000000000000000000000000000000012 -2.5q-4950 (1e4000, 0.1) inf'
  read (text, *) x, y, z, list(1)
  print *, x, y, z, list(1)
  text = '&group x = 0.7 /'
  read (text, group)
  write (*, group)
  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) table, turn
  rewind (unit)
  read (unit) list
  print *, all(list == [table, real(turn), aimag(turn)])

  call random_seed(size=unit)
  call random_seed(put=[(i, i = 1, unit)])
  call random_number(list)
  print *, list(:2)
end program
