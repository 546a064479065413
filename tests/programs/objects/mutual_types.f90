! A type may lead to another that extends or contains it, whichever of them is needed first.
! not gfortran: gfortran 12 crashes on it
module mutual
  implicit none
  type node
    integer :: key = 1
    type(list), pointer :: owner => null()
    type(shelf), pointer :: place => null()
    class(leaf), allocatable :: spare
  contains
    procedure :: weight
  end type
  type list
    type(node) :: head(2)
    integer :: count = 2
  end type
  type shelf
    type(list) :: lists(3)
  end type
  type, extends(node) :: leaf
    integer, allocatable :: items(:)
  contains
    procedure :: weight => leaf_weight
  end type
contains
  integer function weight(this)
    class(node), intent(in) :: this
    weight = this%key
  end function

  integer function leaf_weight(this)
    class(leaf), intent(in) :: this
    leaf_weight = sum(this%items)
  end function

  subroutine show(item)
    class(node), intent(in) :: item
    print *, item%weight()
  end subroutine
end module

program mutual_types
  use mutual
  implicit none
  type(node) :: first, copy

  allocate(first%place, first%spare)
  first%owner => first%place%lists(2)
  first%owner%head(2)%key = 7
  first%spare%items = [10, 20]
  copy = first
  first%spare%items = 0
  print *, copy%place%lists(2)%head%key, copy%owner%count
  call show(copy)
  call show(copy%spare)
end program
