! The generic functions of cudadevice, for reals and integers of kind wp.
  private
  generic, public :: rsqrt => rsqrt_of
  generic, public :: sinpi => sinpi_of
  generic, public :: cospi => cospi_of
  generic, public :: sincos => sincos_of
  generic, public :: sincospi => sincospi_of
  generic, public :: signbit => signbit_of
  generic, public :: __clz => clz_of
  generic, public :: __ffs => ffs_of
  generic, public :: __popc => popc_of
  generic, public :: __brev => brev_of
contains
  ELEMENTAL real(wp) function rsqrt_of(x)
    real(wp), value :: x
    rsqrt_of = 1 / sqrt(x)
  end function

  ELEMENTAL real(wp) function sinpi_of(x)
    real(wp), value :: x
    sinpi_of = cuf_sinpi(x)
  end function

  ELEMENTAL real(wp) function cospi_of(x)
    real(wp), value :: x
    cospi_of = cuf_cospi(x)
  end function

  ELEMENTAL subroutine sincos_of(x, y, z)
    real(wp), value :: x
    real(wp), intent(out) :: y, z
    y = cuf_sin(x)
    z = cuf_cos(x)
  end subroutine

  ELEMENTAL subroutine sincospi_of(x, y, z)
    real(wp), value :: x
    real(wp), intent(out) :: y, z
    y = cuf_sinpi(x)
    z = cuf_cospi(x)
  end subroutine

  ELEMENTAL integer(4) function signbit_of(x)
    real(wp), value :: x
    signbit_of = merge(1, 0, cuf_is_negative(x))
  end function

  ELEMENTAL integer(4) function clz_of(i)
    integer(wp), value :: i
    clz_of = leadz(i)
  end function

  ELEMENTAL integer(4) function ffs_of(i)
    integer(wp), value :: i
    ffs_of = merge(0, trailz(i) + 1, i == 0)
  end function

  ELEMENTAL integer(4) function popc_of(i)
    integer(wp), value :: i
    popc_of = popcnt(i)
  end function

  ELEMENTAL integer(wp) function brev_of(i)
    integer(wp), value :: i
    brev_of = __cuf_reverse_bits(i)
  end function
