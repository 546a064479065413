  attributes(global) subroutine apply(which, n, operands, results)
    integer, value :: which, n
    real(8), intent(in) :: operands(4, n)
    real(8) :: results(2, n)
    complex(wp) :: w
    integer :: i
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    if (i > n) return
    w = evaluate(which, real(operands(1, i), wp), real(operands(2, i), wp), &
      real(operands(3, i), wp), real(operands(4, i), wp))
    results(1, i) = real(w)
    results(2, i) = aimag(w)
  end subroutine
