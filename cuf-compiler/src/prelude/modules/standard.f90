! The intrinsic modules of standard Fortran.
#include "primitives.h"

module iso_fortran_env
  implicit none
  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
  integer, parameter :: real16 = 2, real32 = 4, real64 = 8, real128 = 16
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: atomic_int_kind = 4, atomic_logical_kind = 4
  integer, parameter :: integer_kinds(4) = [1, 2, 4, 8], logical_kinds(4) = [1, 2, 4, 8]
  integer, parameter :: real_kinds(2) = [4, 8], character_kinds(1) = [1]
  integer, parameter :: error_unit = 0, input_unit = 5, output_unit = 6
  integer, parameter :: iostat_end = -1, iostat_eor = -2
  integer, parameter :: character_storage_size = 8, file_storage_size = 8, numeric_storage_size = 32
end module

! c_loc, c_devloc, c_f_pointer and c_sizeof take any type, so the compiler has them.
module cuf_addresses
  implicit none
  private :: is_set, same_pointer, other_pointer, is_set_on_device, same_on_device, other_on_device

  type, bind(c) :: c_ptr
    integer(8) :: address
  end type

  type, bind(c) :: c_funptr
    integer(8) :: address
  end type

  type, bind(c) :: c_devptr
    integer(8) :: address
  end type

  type(c_ptr), parameter :: c_null_ptr = c_ptr(0_8)
  type(c_funptr), parameter :: c_null_funptr = c_funptr(0_8)
  type(c_devptr), parameter :: c_null_devptr = c_devptr(0_8)

  generic :: c_associated => is_set, is_set_on_device
  generic :: operator(==) => same_pointer, same_on_device
  generic :: operator(/=) => other_pointer, other_on_device
contains
#define COMPARISONS(pointer, is_set, same, other) \
  PURE logical function is_set(c_ptr_1, c_ptr_2); \
    type(pointer), intent(in) :: c_ptr_1; \
    type(pointer), intent(in), optional :: c_ptr_2; \
    is_set = c_ptr_1%address /= 0; \
    if (present(c_ptr_2)) is_set = is_set .and. same(c_ptr_1, c_ptr_2); \
  end function; \
  ELEMENTAL logical function same(a, b); type(pointer), intent(in) :: a, b; \
    same = a%address == b%address; end function; \
  ELEMENTAL logical function other(a, b); type(pointer), intent(in) :: a, b; other = .not. same(a, b); end function
  COMPARISONS(c_ptr, is_set, same_pointer, other_pointer)
  COMPARISONS(c_devptr, is_set_on_device, same_on_device, other_on_device)
end module

module iso_c_binding
  use cuf_addresses
  implicit none
  integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
  integer, parameter :: c_size_t = 8, c_intptr_t = 8, c_ptrdiff_t = 8, c_intmax_t = 8
  integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8
  integer, parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8
  integer, parameter :: c_int_fast8_t = 1, c_int_fast16_t = 8, c_int_fast32_t = 8, c_int_fast64_t = 8
  integer, parameter :: c_float = 4, c_double = 8, c_long_double = 10
  integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_long_double_complex = 10
  integer, parameter :: c_bool = 1, c_char = 1
  character, parameter :: c_null_char = char(0), c_alert = char(7), c_backspace = char(8), c_horizontal_tab = char(9)
  character, parameter :: c_new_line = char(10), c_vertical_tab = char(11), c_form_feed = char(12)
  character, parameter :: c_carriage_return = char(13)
  private :: c_devptr, c_null_devptr
end module

module cuf_ieee_classes
  implicit none
  private :: same_class, other_class

  type :: ieee_class_type
    integer :: which
  end type

  type(ieee_class_type), parameter :: ieee_other_value = ieee_class_type(0), &
    ieee_signaling_nan = ieee_class_type(1), ieee_quiet_nan = ieee_class_type(2), &
    ieee_negative_inf = ieee_class_type(3), ieee_positive_inf = ieee_class_type(4), &
    ieee_negative_normal = ieee_class_type(5), ieee_positive_normal = ieee_class_type(6), &
    ieee_negative_subnormal = ieee_class_type(7), ieee_positive_subnormal = ieee_class_type(8), &
    ieee_negative_denormal = ieee_negative_subnormal, ieee_positive_denormal = ieee_positive_subnormal, &
    ieee_negative_zero = ieee_class_type(9), ieee_positive_zero = ieee_class_type(10)

  generic :: operator(==) => same_class
  generic :: operator(/=) => other_class
contains
  ELEMENTAL logical function same_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    same_class = a%which == b%which
  end function

  ELEMENTAL logical function other_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    other_class = a%which /= b%which
  end function
end module

module cuf_ieee4
  use cuf_ieee_classes
  implicit none
  integer, parameter :: wp = 4
#include "modules/ieee.inc"
end module

module cuf_ieee8
  use cuf_ieee_classes
  implicit none
  integer, parameter :: wp = 8
#include "modules/ieee.inc"
end module

module ieee_arithmetic
  use cuf_ieee_classes
  use cuf_ieee4
  use cuf_ieee8
end module
