! The customary intrinsics for units and files.
program customary
  implicit none
  integer :: status, values(13), codes(3) = [0, -1, -2]
  logical :: flags(2)
  character(3) :: c
  character(8) :: line

  print *, is_iostat_end(codes), is_iostat_eor(int(codes, 1)), is_iostat_end(-1)
  open(10, file='first.txt', access='stream', form='formatted')
  write(10, '(a)') 'abcdef'
  call fputc(10, 'g')
  call fputc(10, 'h', status)
  call flush(10)
  call flush(99)
  call stat('first.txt', values, status)
  print *, status, values(8), ftell(10), ftell(99)
  call fseek(10, 2, 0, status)
  call fgetc(10, c)
  print *, status, '[', c, ']', ftell(10)
  call fseek(10, -1, 2)
  call fgetc(10, c, status)
  print *, status, c
  call fgetc(10, c, status)
  print *, status
  status = fstat(10, values)
  print *, status, values(8), fnum(5), fnum(0), fnum(10) > 2, fnum(99), isatty(10), isatty(99)
  close(10)

  call rename('first.txt', 'second.txt ', status)
  print *, status, access('first.txt', ' '), access('second.txt', 'rw'), access('second.txt', 'x') /= 0
  print *, unlink('second.txt')
  print *, unlink('second.txt'), lstat('second.txt', values)

  ! Another program sees all that has been written.
  open(11, file='third.txt')
  write(11, '(a)') 'buffered'
  call execute_command_line('cp third.txt fourth.txt')
  open(12, file='fourth.txt')
  read(12, '(a)') line
  print *, line

  ! `l` without a width is `l1`.
  print '(a, l, l, a)', '[', .true., .false., ']'
  line = 'FT'
  read(line, '(2l)') flags
  print *, flags
  call flush()
end program
