! Alternate returns cross to linked code and back: directly, through an interface, and through a dummy procedure.
! with: labels.c
! gfortran: -std=legacy
program linked_labels
  external choose, sign_of
  interface
    subroutine by_length(*, text, *)
      character(*) :: text
    end subroutine
  end interface
  integer :: i, chosen

  do i = 0, 3
    call choose(*10, i, *20)
    print *, i, 'no label'
    cycle
10  print *, i, 'first'
    cycle
20  print *, i, 'second'
  end do
  do i = -1, 2
    call through(choose, i)
    call through(sign_of, i)
    call ask(sign_of, i, chosen)
    print *, 'C got', chosen
  end do
  call by_length(*30, 'ab', *40)
30 error stop 'the wrong label'
40 print *, 'two letters'
end program

subroutine through(given, i)
  external given
  call given(*10, i, *20)
  print *, i, 'no label through a dummy'
  return
10 print *, i, 'first through a dummy'
  return
20 print *, i, 'second through a dummy'
end subroutine

subroutine sign_of(*, i, *)
  if (i < 0) return 1
  if (i > 0) return 2
end subroutine
