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
