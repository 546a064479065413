! Host numerics as solvers have them beside their kernels, each in another style of Fortran.
module dense
  use timing
  implicit none
contains
  ! Fortran 77: explicit shapes, and a column at a time.
  subroutine factorise(a, lda, n, pivots)
    integer :: lda, n, pivots(n), i, j, k, p
    real(dp) :: a(lda, *), t
    do k = 1, n
      p = k
      do i = k + 1, n
        if (abs(a(i, k)) > abs(a(p, k))) p = i
      end do
      pivots(k) = p
      do j = 1, n
        t = a(k, j); a(k, j) = a(p, j); a(p, j) = t
      end do
      do i = k + 1, n
        a(i, k) = a(i, k) / a(k, k)
      end do
      do j = k + 1, n
        call axpy(n - k, -a(k, j), a(k + 1, k), a(k + 1, j))
      end do
    end do
  end subroutine

  subroutine axpy(n, alpha, x, y)
    integer :: n, i
    real(dp) :: alpha, x(*), y(*)
    do i = 1, n
      y(i) = y(i) + alpha * x(i)
    end do
  end subroutine

  ! Assumed shapes.
  subroutine multiply(a, b, c)
    real(dp), intent(in) :: a(:, :), b(:, :)
    real(dp), intent(out) :: c(:, :)
    integer :: i, j, k
    c = 0
    do j = 1, size(b, 2)
      do k = 1, size(a, 2)
        do i = 1, size(a, 1)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine

  ! Array syntax.
  subroutine smooth(u, work, change)
    real(dp), intent(inout) :: u(:, :), work(:, :)
    real(dp), intent(out) :: change
    integer :: m, n
    m = size(u, 1)
    n = size(u, 2)
    work(2:m - 1, 2:n - 1) = 0.25_dp * (u(:m - 2, 2:n - 1) + u(3:, 2:n - 1) + u(2:m - 1, :n - 2) + u(2:m - 1, 3:))
    change = maxval(abs(work - u))
    where (work > 0.6_dp) work = 0.6_dp + 0.5_dp * (work - 0.6_dp)
    u = work
  end subroutine
end module

! Everything in module variables.
module grid
  use timing
  implicit none
  integer :: nx, ny, nz
  real(dp) :: omega = 1.5_dp, dt = 0.1_dp
  real(dp), allocatable :: p(:, :, :), source(:, :, :), next(:, :, :)
contains
  subroutine relax()
    integer :: i, j, k
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          p(i, j, k) = (1 - omega) * p(i, j, k) + omega / 6 * (p(i + 1, j, k) + p(i, j - 1, k) + p(i, j + 1, k) &
            + p(i, j, k - 1) + p(i, j, k + 1) - source(i, j, k) + p(i - 1, j, k))
        end do
      end do
    end do
  end subroutine

  subroutine diffuse()
    integer :: i, j, k
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          next(i, j, k) = p(i, j, k) + dt * (p(i - 1, j, k) + p(i + 1, j, k) + p(i, j - 1, k) + p(i, j + 1, k) &
            + p(i, j, k - 1) + p(i, j, k + 1) - 6 * p(i, j, k) + source(i, j, k))
        end do
      end do
    end do
    p(1:nx, 1:ny, 1:nz) = next
  end subroutine
end module

! Derived types, and small procedures.
module particles
  use timing
  implicit none
  type particle
    real(dp) :: x(3), v(3), mass
  end type
  type cloud
    integer :: n
    type(particle), allocatable :: p(:)
    real(dp), allocatable :: density(:, :)
  end type
contains
  pure function cross(a, b)
    real(dp), intent(in) :: a(3), b(3)
    real(dp) :: cross(3)
    cross = [a(2) * b(3) - a(3) * b(2), a(3) * b(1) - a(1) * b(3), a(1) * b(2) - a(2) * b(1)]
  end function

  pure real(dp) function wrapped(x, length)
    real(dp), intent(in) :: x, length
    wrapped = x
    if (x < 0) wrapped = x + length
    if (x >= length) wrapped = x - length
  end function

  ! Boris' rotation, and then each particle's mass on the four nearest points.
  subroutine push(c, field, dt)
    type(cloud), intent(inout) :: c
    real(dp), intent(in) :: field(3), dt
    real(dp) :: t(3), half(3), wx, wy
    integer :: k, axis, i, j
    c%density = 0
    do k = 1, c%n
      t = 0.5_dp * dt * field / c%p(k)%mass
      half = c%p(k)%v + cross(c%p(k)%v, t)
      c%p(k)%v = c%p(k)%v + cross(half, 2 * t / (1 + dot_product(t, t)))
      do axis = 1, 3
        c%p(k)%x(axis) = wrapped(c%p(k)%x(axis) + dt * c%p(k)%v(axis), 32.0_dp)
      end do
      i = int(c%p(k)%x(1)); wx = c%p(k)%x(1) - i
      j = int(c%p(k)%x(2)); wy = c%p(k)%x(2) - j
      c%density(i, j) = c%density(i, j) + (1 - wx) * (1 - wy) * c%p(k)%mass
      c%density(i + 1, j) = c%density(i + 1, j) + wx * (1 - wy) * c%p(k)%mass
      c%density(i, j + 1) = c%density(i, j + 1) + (1 - wx) * wy * c%p(k)%mass
      c%density(i + 1, j + 1) = c%density(i + 1, j + 1) + wx * wy * c%p(k)%mass
    end do
  end subroutine

  ! Subscripts that no test before the loop can cover.
  subroutine heap_sort(keys, order)
    real(dp), intent(in) :: keys(:)
    integer, intent(out) :: order(:)
    integer :: i, first
    order = [(i, i = 1, size(keys))]
    do i = size(keys) / 2, 1, -1
      call sift(i, size(keys))
    end do
    do i = size(keys), 2, -1
      first = order(1); order(1) = order(i); order(i) = first
      call sift(1, i - 1)
    end do
  contains
    subroutine sift(top, last)
      integer, intent(in) :: top, last
      integer :: parent, child, moved
      parent = top
      moved = order(parent)
      do while (2 * parent <= last)
        child = 2 * parent
        if (child < last) then
          if (keys(order(child + 1)) > keys(order(child))) child = child + 1
        end if
        if (keys(order(child)) <= keys(moved)) exit
        order(parent) = order(child)
        parent = child
      end do
      order(parent) = moved
    end subroutine
  end subroutine
end module

! Scalar code that calls the maths library.
module chemistry
  use timing
  implicit none
contains
  subroutine rates(y, slope)
    real(dp), intent(in) :: y(3)
    real(dp), intent(out) :: slope(3)
    real(dp) :: burning
    burning = y(1) * y(2)**1.3_dp * exp(-4 / y(3))
    slope(1) = 0.1_dp * (1 + sin(y(3)) - y(1)) - burning
    slope(2) = 0.1_dp * (1 - y(2)) - burning
    slope(3) = 3 * burning - 0.1_dp * log(y(3))
  end subroutine

  subroutine runge_kutta(y, h)
    real(dp), intent(inout) :: y(3)
    real(dp), intent(in) :: h
    real(dp) :: k1(3), k2(3), k3(3), k4(3)
    call rates(y, k1)
    call rates(y + h / 2 * k1, k2)
    call rates(y + h / 2 * k2, k3)
    call rates(y + h * k3, k4)
    y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
  end subroutine
end module

program serial
  use dense
  use grid
  use particles
  use chemistry
  implicit none
  real(dp), allocatable :: a(:, :), b(:, :), c(:, :), keys(:)
  integer, allocatable :: order(:)
  type(cloud) :: swarm
  real(dp) :: checksum, y(3)
  integer :: n, i, j, k, round

  n = sized(200, 9)
  nx = sized(48, 4); ny = nx; nz = nx
  allocate(a(n, n), b(n, n), c(n, n), order(n * n), keys(n * n), swarm%p(n * n), swarm%density(0:33, 0:33))
  allocate(p(0:nx + 1, 0:ny + 1, 0:nz + 1), source(nx, ny, nz), next(nx, ny, nz))
  do i = 1, n * n
    keys(i) = noise()
    swarm%p(i) = particle(32 * [keys(i), mod(77 * keys(i), 1.0_dp), 0.5_dp], [keys(i), 0.3_dp, -0.2_dp], 1 + keys(i))
  end do
  swarm%n = n * n
  a = reshape(keys, [n, n])
  b = transpose(a)
  c = b
  p = 0
  source = reshape([(((sin(0.1_dp * (i + 2 * j + 3 * k)), i = 1, nx), j = 1, ny), k = 1, nz)], shape(source))

  do round = 1, sized(15, 1)
    call start()
    select case (chosen())
    case ('factorise')
      c = a
      call factorise(c, n, n, order)
      checksum = sum(abs(c))
    case ('multiply')
      call multiply(a, b, c)
      checksum = sum(c)
    case ('array_syntax')
      do i = 1, 20
        call smooth(b, c, checksum)
      end do
      checksum = checksum + sum(b)
    case ('relax')
      call relax()
      call relax()
      checksum = sum(abs(p))
    case ('diffuse')
      do i = 1, 20
        call diffuse()
      end do
      checksum = sum(abs(p))
    case ('particles')
      do i = 1, 4
        call push(swarm, [0.1_dp, 0.2_dp, 1.0_dp], 0.05_dp)
      end do
      checksum = sum(swarm%density**2)
    case ('sort')
      call heap_sort(keys, order)
      checksum = sum(real(order(::7), dp))
    case ('chemistry')
      y = [1.0_dp, 1.0_dp, 1.5_dp]
      do i = 1, 50 * n
        call runge_kutta(y, 0.01_dp)
      end do
      checksum = sum(y)
    case default
      error stop 'there is no such case'
    end select
    call finish()
  end do
  call report(checksum)
end program
