! Structures and complex numbers by value, to C and back, in each way that a convention has for them.
! with: by_value.c
module shapes
  use iso_c_binding
  implicit none
  type, bind(c) :: tiny_t
    integer(c_int8_t) :: a, b, c
  end type
  type, bind(c) :: reals
    real(c_float) :: x, y, z
  end type
  type, bind(c) :: mixed
    integer(c_int32_t) :: n
    real(c_float) :: x
    real(c_double) :: y
  end type
  type, bind(c) :: pair
    integer(c_int64_t) :: i, j
  end type
  type, bind(c) :: quad
    real(c_double) :: v(4)
  end type
  type, bind(c) :: large
    integer(c_int8_t) :: id(130)
    type(mixed) :: inner
  end type
  interface
    type(tiny_t) function next_tiny(t) bind(c)
      import
      type(tiny_t), value :: t
    end function
    type(reals) function scaled(by, r) bind(c)
      import
      real(c_float), value :: by
      type(reals), value :: r
    end function
    type(mixed) function swapped(m) bind(c)
      import
      type(mixed), value :: m
    end function
    type(quad) function reversed(q) bind(c)
      import
      type(quad), value :: q
    end function
    complex(c_float) function product_of(a, b) bind(c)
      import
      complex(c_float), value :: a
      complex(c_double), value :: b
    end function
    type(large) function crowded(a, b, c, d, p, e, l) bind(c)
      import
      integer(c_int), value :: a, b, c, d, e
      type(pair), value :: p
      type(large), value :: l
    end function
    real(c_double) function late(a, b, c, d, e, f) bind(c)
      import
      complex(c_double), value :: a, b, c, e
      real(c_double), value :: d, f
    end function
    type(mixed) function named(name, m)
      import
      character(*) :: name
      type(mixed), value :: m
    end function
    type(c_funptr) function address_of_scaled() bind(c)
      import
    end function
    real(c_double) function calls_back() bind(c)
      import
    end function
  end interface
contains
  type(reals) function turned(r, z) bind(c)
    type(reals), value :: r
    complex(c_float), value :: z
    r%x = r%x + z%re
    turned = reals(r%z, r%x, r%y + z%im)
  end function

  type(large) function packed(a, b, c, d, p, e, t, q, m) bind(c)
    integer(c_int), value :: a, b, c, d, e
    type(pair), value :: p
    type(tiny_t), value :: t
    type(quad), value :: q
    type(mixed), value :: m
    print *, a, b, c, d, p, e, t, q, m
    packed = large(t%c, m)
  end function
end module

program by_value
  use shapes
  implicit none
  type(large) :: given, got
  real(c_double) :: total
  procedure(scaled), pointer :: through
  print *, next_tiny(next_tiny(tiny_t(1, 2, 3)))
  print *, scaled(2.0, reals(1, 2, 3)), swapped(mixed(1, 2, 3))
  print *, reversed(quad([1, 2, 3, 4])), product_of((1.0, 2.0), (3d0, 4d0))
  given = large(5, mixed(1000, 2, 3))
  got = crowded(1, 2, 3, 4, pair(5, 6), 7, given)
  print *, got%id(129:), got%inner, given%id(130), given%inner%n
  print *, late((1d0, 0d0), (0d0, 1d1), (1d2, 0d0), 1d3, (1d4, 1d5), 1d6)
  print *, named('Abc', given%inner)
  call c_f_procpointer(address_of_scaled(), through)
  print *, through(3.0, reals(1, 2, 3))
  total = calls_back()
  print '(f20.2)', total
end program
