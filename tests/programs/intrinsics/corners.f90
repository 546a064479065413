! Forms of constructors, locality, inquiries and declarations that few programs use.
! not gfortran: it lacks `local`, and calls the first function of a list of strings twice
module corner_things
  implicit none
  integer :: calls = 0

  type :: base
    integer :: a, b
  end type

  type, extends(base) :: wider
    integer :: c
  end type

  type :: holder
    integer, allocatable :: values(:)
  end type

  type :: row
    integer :: cells(2)
  end type

  type(row), parameter :: rows(3) = [row([1, 2]), row([3, 4]), row(5)]
  integer, parameter :: column(*) = rows%cells(2)
contains
  function first_numbers(n)
    integer, intent(in) :: n
    integer, allocatable :: first_numbers(:)
    integer :: i
    calls = calls + 1
    first_numbers = [(i, i = 1, n)]
  end function

  function announced(n) result(text)
    integer, intent(in) :: n
    character(:), allocatable :: text
    print *, 'announced', n
    text = repeat(achar(64 + n), 3)
  end function

  function holders(n)
    integer, intent(in) :: n
    type(holder), allocatable :: holders(:)
    integer :: i
    holders = [(holder(first_numbers(i)), i = 1, n)]
  end function

  integer function measured(a, dim)
    integer, intent(in) :: a(:, :)
    integer, intent(in), optional :: dim
    measured = size(a, dim)
  end function

  subroutine by_symbol(n) bind(c, name='linked_')
    integer, intent(inout) :: n
    n = n + 1
  end subroutine

  subroutine locals(a, text)
    real :: a(0:)
    character(*) :: text
    real, target :: totals(3)
    real, pointer :: p, start(:)
    integer :: i
    start => totals
    do concurrent (i = 1:3) local(p) local_init(a, text, start)
      a(0) = a(0) + i
      p => start(i)
      p = sum(a) + len_trim(text)
      text = ''
    end do
    print *, totals, a, text
  end subroutine

  recursive subroutine extremes(a, b, c)
    character(*), intent(in) :: a(:), b
    character(*), intent(in), optional :: c
    print *, max(a, b, c), '|', min(a(1), b, c), '|'
    call by_value(c)
    ! Now it cannot be inlined.
    if (size(a) > 2) call extremes(a(2:), b)
  end subroutine

  subroutine by_value(c)
    character(2), value, optional :: c
    if (present(c)) print *, c
  end subroutine

  subroutine reads_what_it_sets()
    type :: link
      integer :: next
      integer, pointer :: to(:) => null()
    end type
    type(link) :: links(3)
    integer, target :: values(4) = [1, 2, 3, 4]
    integer :: i
    forall (i = 1:3) links(i)%to => values(i:)
    forall (i = 1:3) links(i)%to(i:) => links(4 - i)%to(::2)
    links%next = [3, 1, 2]
    links(links%next)%next = [7, 8, 9]
    print *, (links(i)%next, lbound(links(i)%to), links(i)%to, i = 1, 3)
  end subroutine
end module

program corners
  use corner_things
  implicit none
  integer :: i, status
  integer, target :: fixed(4) = 7
  integer, pointer :: p(:)
  real :: pair(2) = 1
  character(4) :: word = 'abc'
  integer, allocatable :: numbers(:)
  character(:), allocatable :: words(:)
  type(holder), allocatable :: all(:)
  data p /fixed/

  numbers = [0, (first_numbers(i), i = 0, 6)]
  print *, numbers
  words = [(announced(i), i = 1, 10)]
  print *, words, len(words)
  all = [(holders(i), i = 1, 5)]
  print *, size(all), all(7)%values, all(15)%values
  print *, wider(base(1, 2), 3), measured(reshape(numbers, [2, 3])), measured(reshape(numbers, [2, 3]), 2)

  print *, p, [(j, integer(8) :: j = 1, 2)], [(j * calls, integer :: j = 1, 2)]
  deallocate (p, stat=status)
  print *, status, associated(p)
  allocate (p(4))
  deallocate (p, stat=status)
  print *, status, associated(p)

  call locals(pair, word)
  call extremes(['a', 'b', 'y'], 'c')
  call extremes(['b', 'y'], 'c', 'xyz')
  call reads_what_it_sets()
  print *, column
  i = 3
  call linked(i)
  print *, i, len(__DATE__), len(__TIME__), 'no &
                                             mark'
end program
