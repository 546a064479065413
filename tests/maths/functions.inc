! The functions whose accuracy is tested, in kind wp. Each comment gives a name and the most ulps allowed.
  !@cuf attributes(device) &
  complex(wp) function evaluate(which, x, y, u, v) result(w)
    integer, value :: which
    real(wp), value :: x, y, u, v
    complex(wp) :: z
    z = cmplx(x, y, wp)
    select case (which)
    case (0); w = exp(x)                    ! exp: 2
    case (1); w = log(x)                    ! log: 2
    case (2); w = log10(x)                  ! log10: 2
    case (3); w = sin(x)                    ! sin: 2
    case (4); w = cos(x)                    ! cos: 2
    case (5); w = tan(x)                    ! tan: 4
    case (6); w = asin(x)                   ! asin: 2
    case (7); w = acos(x)                   ! acos: 2
    case (8); w = atan(x)                   ! atan: 2
    case (9); w = atan2(x, y)               ! atan2: 2
    case (10); w = sinh(x)                  ! sinh: 2
    case (11); w = cosh(x)                  ! cosh: 2
    case (12); w = tanh(x)                  ! tanh: 2
    case (13); w = asinh(x)                 ! asinh: 2
    case (14); w = acosh(x)                 ! acosh: 2
    case (15); w = atanh(x)                 ! atanh: 2
    case (16); w = erf(x)                   ! erf: 2
    case (17); w = erfc(x)                  ! erfc: 4
    case (18); w = erfc_scaled(x)           ! erfc_scaled: 4
    case (19); w = gamma(x)                 ! gamma: 4
    case (20); w = log_gamma(abs(x))        ! log_gamma, x > 0: 2
    case (21); w = x**y                     ! x**y: 4
    case (22); w = hypot(x, y)              ! hypot: 2
    case (23); w = mod(x, y)                ! mod: 0
    case (24); w = modulo(x, y)             ! modulo: 0.5
    case (25); w = abs(z)                   ! complex abs: 2
    case (26); w = z / cmplx(u, v, wp)      ! complex divide: 2
    case (27); w = sqrt(z)                  ! complex sqrt: 2
    case (28); w = exp(z)                   ! complex exp: 2
    case (29); w = log(z)                   ! complex log: 2
    case (30); w = sin(z)                   ! complex sin: 2
    case (31); w = cos(z)                   ! complex cos: 2
    case (32); w = tan(z)                   ! complex tan: 4
    case (33); w = sinh(z)                  ! complex sinh: 2
    case (34); w = cosh(z)                  ! complex cosh: 2
    case (35); w = tanh(z)                  ! complex tanh: 4
    case (36); w = asin(z)                  ! complex asin: 4
    case (37); w = acos(z)                  ! complex acos: 4
    case (38); w = atan(z)                  ! complex atan: 4
    case (39); w = asinh(z)                 ! complex asinh: 4
    case (40); w = acosh(z)                 ! complex acosh: 4
    case (41); w = atanh(z)                 ! complex atanh: 4
    case (42); w = log_gamma(-abs(x))       ! log_gamma, x < 0 (absolute): 2
    case (43); w = bessel_j0(x)             ! bessel_j0 (absolute): 4
    case (44); w = bessel_j1(x)             ! bessel_j1 (absolute): 4
    case (45); w = bessel_jn(7, x)          ! bessel_jn(7, x) (absolute): 4
    case (46); w = bessel_y0(x)             ! bessel_y0 (absolute): 6
    case (47); w = bessel_y1(x)             ! bessel_y1 (absolute): 6
    case (48); w = bessel_yn(3, x)          ! bessel_yn(3, x) (absolute): 12
    end select
  end function
