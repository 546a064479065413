//! Calls of procedures that gfortran and a C compiler made. The sources are in `external/`.

#[cfg(not(external))]
#[test]
fn other_compilers_are_installed() {
    cuf_skip::skip("calls of external procedures need gfortran and cc for this target");
}

#[cfg(external)]
mod calls {
    use cuf_rt::{Device, Result};

    mod kernels {
        cuf_rt::include_kernels!("external");
    }
    use kernels::callers;

    #[test]
    fn elements_sections_and_expressions_go_by_reference() -> Result<()> {
        let mut y = [0.0; 8];
        // SAFETY: here and below, the callees stay within their arguments.
        unsafe { callers::by_reference(&Device::cpu()?, &mut y)? };
        assert_eq!(y, [20.0, 50.0, 6.0, 0.0, 1.0, 100.0, 200.0, 13.0]);
        Ok(())
    }

    #[test]
    fn string_lengths_come_last() -> Result<()> {
        let mut found = [0; 9];
        // SAFETY: as above.
        unsafe { callers::strings(&Device::cpu()?, &mut found)? };
        assert_eq!(found, [2, b'o', 7, b'x', 55, b'N', b'a', b'a', b'4'].map(i32::from));
        Ok(())
    }

    #[test]
    fn results_come_back_as_gfortran_returns_them() -> Result<()> {
        let mut found = [0.0; 7];
        // SAFETY: as above.
        unsafe { callers::results(&Device::cpu()?, &mut found)? };
        assert_eq!(found, [0.75, -2.0, 1.0, 4.0, 3.0, 1.0, 0.0]);
        Ok(())
    }

    #[test]
    fn an_absent_argument_is_null() -> Result<()> {
        for (n, last) in [(None, 300), (Some(7), 307)] {
            let mut found = [0; 3];
            // SAFETY: as above.
            unsafe { callers::optionals(&Device::cpu()?, &mut found, n)? };
            assert_eq!(found, [1000, 200, last]);
        }
        Ok(())
    }

    #[test]
    fn bind_c_follows_c() -> Result<()> {
        let mut found = [0.0; 7];
        // SAFETY: as above.
        unsafe { callers::in_c(&Device::cpu()?, &mut found)? };
        let mixed = -3.0 - 2000.0 + 0.5 + 2f64.powi(40) + 0.25 + 0.125 + 65.0;
        assert_eq!(found, [mixed, -5.0, 1.0, 0.0, 2.5, 13.0, 1.5]);
        Ok(())
    }
}

#[cfg(all(external, target_os = "linux"))]
mod whole_program {
    use cuf_rt::{Device, Location, Result};

    mod fortran {
        cuf_rt::include_kernels!("whole");
    }
    use fortran::tally;

    #[unsafe(no_mangle)]
    extern "C" fn squared_in_rust(n: i32) -> i32 {
        n * n
    }

    #[test]
    fn fortran_calls_c_and_rust_and_shares_a_variable() -> Result<()> {
        let device = Device::cpu()?;
        // SAFETY: the callees take only numbers.
        assert_eq!(unsafe { tally::through_others(&device, 3)? }, 1019);
        assert_eq!(tally::C_TOTAL.get(&device)?, 1019);
        Ok(())
    }

    #[test]
    fn each_run_starts_afresh_and_tells_how_it_ended() -> Result<()> {
        for device in cuf_tests::devices() {
            tally::RUNS.set(&device, 7)?;
            fortran::whole(&device, [""; 0])?;
            fortran::whole(&device, ["stop"])?;
            for (arguments, code, line) in [(&["three"][..], 3, 49), (&["error"], 1, 50), (&["fault", "x"], 2, 51)] {
                let error = fortran::whole(&device, arguments).unwrap_err();
                assert_eq!(error.exit_code(), code);
                assert_eq!(error.location(), Some(Location { file: "external/whole.cuf", line }));
                assert_eq!((tally::RUNS.get(&device)?, tally::KEPT.get(&device)?), (41, vec![7]));
            }
        }
        Ok(())
    }
}

#[cfg(all(external, target_os = "linux"))]
mod rivals {
    use cuf_rt::{Device, Result};

    mod aware {
        cuf_rt::include_kernels!("solver");
    }
    mod unaware {
        cuf_rt::include_kernels!("unaware");
    }

    #[test]
    fn a_block_and_a_procedure_are_the_linked_ones_or_the_call_fails() -> Result<()> {
        let device = Device::cpu()?;
        // SAFETY: the callees take nothing.
        assert_eq!(unsafe { aware::with_rivals(&device)? }, 35.0);
        // SAFETY: as above.
        let error = unsafe { unaware::with_rivals(&device) }.unwrap_err();
        assert_eq!(
            error.to_string(),
            "linked code defines `counter_`, but the library `unaware` was built with its own version of that procedure or \
             `common` block; add `.linked_symbol(\"counter_\")` to its `Build`"
        );
        Ok(())
    }
}
