! Which procedure a call means, and what its arguments lead to.
! gfortran: -std=legacy
module corner_cases
  implicit none
  type bag
    integer, allocatable :: items(:)
  end type
  interface describe
    module procedure describe_allocatable, describe_pointer
  end interface
contains
  subroutine describe_allocatable(a)
    integer, allocatable, intent(in) :: a(:)
    print *, 'allocatable', allocated(a)
  end subroutine

  subroutine describe_pointer(a)
    integer, pointer :: a(:)
    print *, 'pointer', associated(a)
  end subroutine

  ! It changes nothing, though it passes a descriptor.
  subroutine describe_bag(b)
    type(bag), intent(in) :: b
    call describe(b%items)
  end subroutine

  function longer(a, b) result(chosen)
    integer, target :: a(:), b(:)
    integer, pointer :: chosen(:)
    chosen => a
    if (size(b) > size(a)) chosen => b
  end function

  subroutine show(x)
    class(*), intent(in) :: x
    select type (x)
    type is (real(10))
      print *, 'extended', x + 1.0_10
    type is (real)
      print *, 'single', x
    end select
  end subroutine
end module

program corners
  use corner_cases
  integer, target :: a(12)
  integer, pointer :: p(:) => null(), grid(:, :)
  character(3) :: words(3) = ['abc', 'def', 'ghi']

  call describe(p)
  call describe_bag(bag([1]))
  call show(1.5)

  a = [(i, i = 1, 12)]
  grid(0:2, 2:3) => a(12:1:-2)
  grid(1, :) = 0
  print *, grid, a
  p => longer(a(:2), a(8:))
  print *, p

  call pairs(words(1)(2:), 4)
  print *, words
  call ifix(2)
  print *, mvbits(3)
  call cut(4)
  call borrow(a)
  call as_parts
end program

subroutine pairs(text, n)
  character(2) :: text(n)
  print '(*(a, 1x))', text
  text(n) = '**'
end subroutine

subroutine ifix(n)
  print *, 'no intrinsic', n
end subroutine

function mvbits(n)
  mvbits = n + 1
end function

character(*) function alphabet()
  alphabet = 'abcdefghij'
end function

subroutine cut(n)
  character(n) :: alphabet
  print *, alphabet() // '|'
end subroutine

! Without an interface, nothing checks the intents.
subroutine borrow(work)
  integer, intent(in) :: work(*)
  call fill(work(2), 2)
  print *, work(:3)
end subroutine

subroutine fill(work, n)
  integer, intent(inout) :: work(*), n
  work(:n) = -1
end subroutine

subroutine as_parts
  interface
    subroutine negate_second(z)
      complex :: z(*)
    end subroutine
  end interface
  complex :: z(2) = [(1, 2), (3, 4)]
  call negate_second(z(2:))
  print *, z
end subroutine

subroutine negate_second(x)
  real :: x(*)
  x(2) = -x(2)
end subroutine
