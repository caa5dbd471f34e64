use super::*;
use crate::ErrorKind;

fn work(memory: &mut [u8]) -> Result<usize> {
    let arena = Arena::new(memory, Buffer::Arena);
    let mut front = Front::<[u8; 16]>::new(&arena, 1)?;
    let mut list = arena.scratch().list::<u32>(2)?;
    arena.scratch().scope(|scratch| scratch.table(100, 7u64).map(drop))?;
    for n in 0..20 {
        list.push(n)?;
        front.reserve(1)?;
        front.push([n as u8; 16]);
    }
    assert!(list.iter().copied().eq(0..20));
    assert_eq!(front.at(20), &[19; 16]);
    Ok(arena.peak_bytes())
}

#[test]
fn the_peak_is_enough_at_any_alignment() {
    let mut memory = [0xAA; 4096];
    let peak = work(&mut memory).unwrap();
    for start in 0..8 {
        assert_eq!(work(&mut memory[start..start + peak]), Ok(peak));
    }
    for size in 0..peak - 2 * ALIGN {
        let error = work(&mut memory[..size]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoRoom);
        assert!(error.room().unwrap().1 > size);
    }
}

#[test]
fn a_list_that_grows_inside_a_scope_keeps_its_items() {
    let mut memory = [0; 1024];
    let arena = Arena::new(&mut memory, Buffer::Scratch);
    let mut list = arena.scratch().list::<u32>(0).unwrap();
    arena.scratch().scope(|outer| outer.scope(|_| list.extend_from_slice(&[1, 2, 3]).unwrap()));
    arena.scratch().table(64, u32::MAX).unwrap();
    assert_eq!(*list, [1, 2, 3]);
}

#[test]
fn each_kind_of_fault_is_an_internal_error_and_harms_no_item() {
    type Bug = fn(&mut Front<[u8; 16]>, &mut Table<u32>, &mut List<u32>);
    let bugs: [Bug; 8] = [
        |front, _, _| _ = front.at(1),
        |_, table, _| _ = table[2u8],
        |_, table, _| table[usize::MAX] = 0,
        |_, _, list| _ = list[0u8],
        |_, _, list| list[1u8] = 0,
        |_, _, list| list.push_reserved(0),
        |_, _, list| list.remove(0),
        |_, _, list| *list.top() = list.pop_top(),
    ];
    for bug in bugs {
        let mut memory = [0; 1024];
        let arena = Arena::new(&mut memory, Buffer::Arena);
        let mut front = Front::new(&arena, 1).unwrap();
        let outcome = arena.scratch().call(|scratch| {
            let (mut table, mut list) = (scratch.table(2, 7)?, scratch.list(0)?);
            bug(&mut front, &mut table, &mut list);
            assert_eq!((&*table, list.len()), (&[7, 7][..], 0));
            Ok(())
        });
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Internal));
    }
}

#[test]
fn no_byte_of_scratch_is_left_beside_a_result_or_in_the_front() {
    const SCRATCH: u8 = 0x55;
    for start in 0..ALIGN {
        let mut memory = [0xAA; 512];
        let arena = Arena::new(&mut memory[..512 - start], Buffer::Arena);
        let mut front = Front::<[u8; 16]>::new(&arena, 1).unwrap();
        front.truncate(1);
        let result = arena.scratch().scope(|outer| {
            outer.scope(|inner| inner.table(400, SCRATCH).map(drop)).unwrap();
            front.reserve(10).unwrap();
            outer.table(30, SCRATCH).unwrap();
            outer.scope(|inner| inner.table(30, SCRATCH).and_then(|_| arena.lasting(3, 1u8))).unwrap()
        });
        assert_eq!(result, [1; 3]);
        assert!(!memory.contains(&SCRATCH));
    }
}
