! What a loop reads before its first trip must be what each trip would have read.
module state
  implicit none
  type cell
    integer :: n
    integer(8) :: count
    real, allocatable :: v(:)
    real, pointer :: p(:) => null()
  end type
  integer :: reach = 1
  integer, target :: shift = 0
  real, allocatable :: old(:), new(:), spare(:), unused(:)
contains
  subroutine widen()
    reach = reach + 1
  end subroutine

  subroutine grow(a)
    real, allocatable :: a(:)
    a = [a, sum(a)]
  end subroutine

  subroutine aim(c, at)
    type(cell) :: c
    real, target :: at(:)
    c%p => at
  end subroutine

  subroutine add_some(a, extra)
    real :: a(:)
    real, optional :: extra(:)
    integer :: i
    do i = 1, size(a)
      if (present(extra)) a(i) = a(i) + extra(i)
      if (allocated(unused)) a(i) = unused(i)
      if (a(i) < -1e6) a(i) = unused(i + 1)
    end do
  end subroutine

  subroutine running_sum(a, b)
    real, target :: a(:), b(:)
    integer :: i
    do i = 1, size(a)
      a(i) = a(i) + b(i)
    end do
  end subroutine

  subroutine old_style(a, n)
    integer :: n, i
    real :: a(1)
    do i = 2, n
      a(i) = a(i - 1) + 1
    end do
  end subroutine
end module

program hoisting
  use state
  implicit none
  integer, parameter :: n = 20
  real, target :: a(n), b(n)
  real, pointer :: p(:)
  integer, pointer :: q
  integer(8), pointer :: r
  type(cell), target :: c(2)
  integer :: i, j, words(n), steps(2)
  real :: reals(n)
  equivalence (words, reals)

  a = [(real(i), i = 1, n)]
  b = 0
  do i = 1, 12
    b(i) = a(reach)
    call widen()
  end do
  print '(*(f5.0))', b

  q => shift
  do i = 1, 10
    b(i) = a(i + shift)
    q = q + 1
  end do
  print '(*(f5.0))', b

  p => a
  do i = 1, 12
    b(i) = p(1)
    p => p(2:)
  end do
  print '(*(f5.0))', b

  old = a
  new = a
  do j = 1, 11
    do i = 2, n
      new(i) = old(i - 1) + 1
    end do
    call move_alloc(old, spare)
    call move_alloc(new, old)
    call move_alloc(spare, new)
  end do
  print '(*(f5.0))', old

  old = [1.]
  do i = 1, 10
    b(i) = old(i)
    call grow(old)
  end do
  print '(*(f5.0))', b

  c(1)%v = a
  c(2)%v = -a(:5)
  c%n = 1
  c%count = 1
  r => c(1)%count
  call aim(c(1), a)
  do i = 1, 10
    b(i) = c(1)%v(c(1)%count) + c(1)%p(c(1)%n) + c(1 + mod(i, 2))%v(5)
    r = r + 1
    c(1)%n = c(1)%n + 1
  end do
  print '(*(f5.0))', b
  do i = 1, 10
    b(i) = c(1)%p(1)
    call aim(c(1), a(i + 1:))
  end do
  print '(*(f5.0))', b

  words = 1
  do i = 1, 10
    b(i) = a(words(1) + 1)
    reals(1) = 0
  end do
  print '(*(f5.0))', b

  steps = 1
  j = 2
  do i = 1, 10
    b(i) = a(steps(2))
    steps(j) = steps(j) + 1
  end do
  print '(*(f5.0))', b

  b = a
  call add_some(b)
  call add_some(b(n:1:-2), a)
  call running_sum(b(2:), b(:n - 1))
  print '(*(f6.0))', b
  call old_style(b(3), 15)
  print '(*(f6.0))', b

  ! The last trip would leave the array, were it not for a condition on the data.
  do i = 1, n
    if (a(i) < n) b(i) = a(i + 1)
  end do
  do j = 1, n
    do i = j + 1, n
      b(i) = b(i) + a(j + 1) - a(i - j)
    end do
  end do
  print '(*(f6.0))', b
end program
