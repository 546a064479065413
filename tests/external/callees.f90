! Compiled by gfortran. Nothing here needs its run-time library.

subroutine axpy(n, a, x, incx, y)
  integer :: n, incx, i
  real(8) :: a, x(*), y(*)
  do i = 1, n
    y(i) = y(i) + a * x(1 + (i - 1) * incx)
  end do
end subroutine

! More arguments than registers, with both lengths after all of them.
subroutine letters(first, a, b, c, d, e, second, found)
  character(*) :: first, second
  integer :: a, b, c, d, e, found(5)
  found = [len(first), iachar(first(len(first):)), len(second), iachar(second(2:2)), a + 2 * b + 3 * c + 4 * d + 5 * e]
  second(1:1) = first(1:1)
end subroutine

real function single(x)
  real :: x
  single = x / 4
end function

complex function turned(z)
  complex :: z
  turned = cmplx(-aimag(z), real(z))
end function

complex(8) function swapped(z)
  complex(8) :: z
  swapped = cmplx(aimag(z), real(z), 8)
end function

logical function is_odd(n)
  integer :: n
  is_odd = mod(n, 2) == 1
end function

character(3) function thrice(letter)
  character(*) :: letter
  thrice(1:1) = letter(1:1)
  thrice(2:2) = letter(1:1)
  thrice(3:3) = achar(iachar('0') + len(letter))
end function

integer function given(n, name, flag)
  integer, optional :: n
  character(*), optional :: name
  logical, value :: flag
  given = merge(1000, 0, flag)
  if (present(n)) given = given + n
  if (present(name)) given = given + 100 * len(name)
end function

subroutine double_the_count()
  integer :: count
  common /counter/ count
  count = 2 * count
end subroutine

real function second()
  second = -7
end function
