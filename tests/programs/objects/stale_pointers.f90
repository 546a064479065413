! A pointer that outlives a variable without `target` never leads to the stack, so what is stored through it stays there
! and harms no later call.
! not gfortran: the pointer is undefined
module stale
  implicit none
  integer(8), pointer :: kept(:)
contains
  subroutine keep(x)
    integer(8), target :: x(200)
    kept => x
  end subroutine

  subroutine pass_on(x)
    integer(8) :: x(200)
    call keep(x)
  end subroutine

  subroutine keep_plain(x)
    integer(8) :: x(:)
    associate (alias => x(:))
      kept => alias
    end associate
  end subroutine

  subroutine keep_pointer(x)
    integer(8), pointer, intent(in) :: x(:)
    kept => x
  end subroutine

  subroutine lend(way, through)
    integer :: way
    external :: through
    integer(8) :: first(200), second(200), third(200), fourth(200), fifth(200), other(200)
    equivalence (fifth, other)
    if (way == 1) call pass_on(first)
    if (way == 2) call keep_plain(second)
    if (way == 3) call keep_pointer(third)
    if (way == 4) call through(fourth)
    if (way == 5) call pass_on(fifth)
  end subroutine
end module

program stale_pointers
  use stale
  implicit none
  integer :: way
  do way = 1, 5
    call lend(way, keep)
    kept = way
    print *, way
    print *, all(kept == way)
  end do
end program
