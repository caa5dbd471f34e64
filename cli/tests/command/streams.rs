//! Standard input and output, other descriptors and pipes.

use serde_json::Value;

use crate::Folder;

const BINARY: [&str; 6] = [
    "opt a.spv --emit spirv",
    "opt a.spv --emit ir",
    "compile a.spv --emit program",
    "compile a.spv --emit raw",
    "compile b.spv,a.spv --emit gsh",
    "compile b.spv --emit fetch --attribute 0:x32_float --attribute 1:x32_float --attribute 2:x32_float",
];
const OTHERS: [&str; 5] =
    ["opt a.spv", "opt a.spv --emit text", "compile a.spv", "compile a.spv --emit asm", "clauses a.raw"];

/// A folder that also has `a.raw`.
fn folder_with_code(name: &str) -> Folder {
    let folder = Folder::new(name);
    folder.ok("compile a.spv --emit raw -o a.raw");
    folder
}

fn output_of(folder: &Folder, line: &str) -> Vec<u8> {
    folder.ok(&format!("{line} -o wanted"));
    folder.read("wanted")
}

#[test]
fn standard_output_gets_exactly_the_output_and_standard_error_the_report() {
    let folder = folder_with_code("standard-output");
    folder.shell("ln -s /dev/stdout link");
    for line in BINARY.into_iter().chain(OTHERS) {
        let wanted = output_of(&folder, line);
        let named = ["-o - > f", "-o - | cat > f", "-o /dev/stdout | cat > f", "-o link > f", "-o f > f"];
        let unnamed = ["> f", "| cat > f"].into_iter().filter(|_| BINARY.contains(&line));
        for route in named.into_iter().chain(unnamed) {
            let ran = folder.shell(&format!("rm -f f; kiln {line} {route}"));
            assert!(ran.status == 0 && folder.read("f") == wanted, "{line} {route}: {}", ran.err);
            assert!(ran.err.contains(" µs and ") || ran.err.starts_with("ALU clauses: "), "{line} {route}");
        }
    }
    assert!(!folder.0.join("-").exists());
}

#[test]
fn json_gives_way_only_to_an_output_that_is_named() {
    let folder = Folder::new("json-and-output");
    assert!(folder.json("opt a.spv --emit spirv")["ir_bytes"].is_number());
    let ran = folder.shell("kiln opt a.spv --emit spirv --json -o - > f");
    assert_eq!(folder.read("f"), output_of(&folder, "opt a.spv --emit spirv"));
    assert_eq!(serde_json::from_str::<Value>(&ran.err).unwrap()["file"], "a.spv");
    let refused = folder.kiln("opt absent.spv --json -o -");
    assert!(refused.status == 1 && refused.out.is_empty() && refused.err.contains(r#""kind":"io""#));
}

#[test]
fn a_descriptor_is_written_where_it_stands() {
    let folder = folder_with_code("descriptors");
    for line in ["compile a.spv --emit asm", "opt a.spv --emit spirv", "clauses a.raw"] {
        let wanted = [b"head\n", &output_of(&folder, line)[..], b"tail\n"].concat();
        let appends = ["- >>", "/dev/stdout >>", "/dev/fd/1 >>", "/dev/stderr 2>>", "/dev/fd/7 7>>"]
            .map(|route| format!("echo head > log; kiln {line} -o {route} log && echo tail >> log"));
        let shared = format!("{{ echo head >&3; kiln {line} -o /dev/fd/3; echo tail >&3; }} 3> log");
        for script in appends.into_iter().chain([shared]) {
            let ran = folder.shell(&script);
            assert!(ran.status == 0 && folder.read("log") == wanted, "{script}: {}", ran.err);
        }
    }
    let ran = folder.shell("kiln compile a.spv -o /dev/fd/9 9>&-");
    assert!(ran.status == 1 && ran.err.contains("cannot write /dev/fd/9"), "{}", ran.err);
}

#[test]
fn a_named_pipe_or_a_device_is_written_and_stays() {
    let folder = Folder::new("named-pipe");
    let ran = folder.shell("mkfifo p; cat p > f & kiln opt a.spv -o p; wait; test -p p");
    assert_eq!((ran.status, folder.read("f")), (0, output_of(&folder, "opt a.spv")));
    let ran = folder.shell("kiln opt a.spv -o /dev/null > /dev/null");
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn standard_output_takes_several_texts_but_one_binary_output_and_no_input() {
    let folder = Folder::new("several");
    let listings = ["b.spv", "a.spv"].map(|input| folder.ok(&format!("compile {input} --emit asm"))).concat();
    assert_eq!(folder.kiln("compile b.spv a.spv --emit asm -o -").out, listings);
    for (line, status) in
        [("opt a.spv b.spv --emit spirv", 2), ("opt a.spv b.spv -o -", 2), ("compile b.spv,a.spv -o -", 1)]
    {
        let ran = folder.kiln(line);
        assert!(ran.status == status && ran.out.is_empty() && ran.err.contains("name a folder"), "{line}");
    }
    let module = folder.read("a.spv");
    for script in ["kiln opt a.spv --emit spirv >> a.spv", "kiln opt - -o a.spv < a.spv"] {
        assert!(folder.shell(script).err.contains("it is also an input") && folder.read("a.spv") == module, "{script}");
    }
}

#[test]
fn a_dash_is_standard_input() {
    let folder = folder_with_code("standard-input");
    let rows = [
        ("compile IN --emit asm", "a.spv"),
        ("compile b.spv,IN --emit asm", "a.spv"),
        ("opt IN --emit text -o -", "a.spv"),
        ("run IN --seed 1", "a.spv"),
        ("dis IN", "a.spv"),
        ("dis IN", "a.raw"),
        ("check IN", "a.raw"),
        ("clauses IN -o /dev/null", "a.raw"),
    ];
    for (line, file) in rows {
        let ran = folder.shell(&format!("cat {file} | kiln {}", line.replace("IN", "-")));
        assert_eq!((ran.status, ran.out), (0, folder.kiln(&line.replace("IN", file)).out), "{line}: {}", ran.err);
    }
    let ran = folder.shell("kiln compile - - --emit raw -o out < a.spv");
    assert!(ran.status == 1 && ran.err.contains("standard input has been read already"), "{}", ran.err);
    assert_eq!(folder.read("out/stdin.raw"), folder.read("a.raw"));
}
