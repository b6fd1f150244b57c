use super::SourceFile;
use crate::Side;
use crate::inquiry::{Splice, Trial};
use crate::testing::FakeRun;

/// A run with one file, and that file parsed.
pub fn parsed(path: &str, text: impl AsRef<[u8]>) -> (FakeRun, SourceFile) {
    let run = FakeRun::new(&[]).written(path, text);
    let file = SourceFile::parse(&run, Side::Snapshot, path).unwrap();
    (run, file)
}

/// The file's text in a trial with `splices`.
pub fn spliced(run: &FakeRun, file: &SourceFile, splices: Vec<Splice>) -> String {
    let edit = file.edit(splices);
    run.tree_of(&Trial::new("", "", Side::Snapshot).with(edit.path, edit.content)).remove(&file.path).unwrap()
}

/// The names of the functions, with `=` after each that returns a value; of the definitions; and of the tests.
#[track_caller]
fn outline(path: &str, text: &str) -> [String; 3] {
    let (_, file) = parsed(path, text);
    assert!(!file.has_errors);
    let functions = file.functions.iter().map(|it| it.name.clone() + if it.returns_value { "=" } else { "" });
    let definitions = file.definitions.iter().map(|it| it.name.clone());
    let tests = file.tests.iter().map(|it| it.name.clone());
    [functions.collect::<Vec<_>>(), definitions.collect(), tests.collect()].map(|names| names.join(" "))
}

fn test_items(path: &str, text: &str) -> Vec<String> {
    let (_, file) = parsed(path, text);
    file.test_items.iter().map(|item| file.slice(item).into()).collect()
}

fn with_tests_of(path: &str, own: &str, other: &str) -> Option<String> {
    let (run, file) = parsed(path, own);
    Some(spliced(&run, &file, file.with_tests_of(&parsed(path, other).1)?))
}

const PYTHON: &str = "\
LIMIT = 3
double = lambda x: 2 * x

@cache
def outer(a):
    def inner():
        return 1
    local = 'def test_fake(): assert 0'

class Box:
    size = 0
    async def items(self):
        yield 1
    def test_connection(self):
        assert self.size
        return None

@mark.slow
def test_outer():
    assert outer(1) is None

class TestBox:
    def helper(self): pass
    def test_size(self):
        assert Box.size == 0
";

#[test]
fn python_has_functions_definitions_and_tests() {
    let [functions, definitions, tests] = outline("box.py", PYTHON);
    assert_eq!(functions, "double= outer inner= items= test_connection");
    assert_eq!(definitions, "LIMIT double outer Box size items test_connection");
    assert_eq!(tests, "test_outer test_size");
    let items = test_items("box.py", PYTHON);
    assert!(items.len() == 2 && items[0].starts_with("@mark.slow\n") && items[1].starts_with("class TestBox"));
}

#[test]
fn a_test_that_asserts_nothing_is_one_only_in_a_file_of_tests() {
    let text = "def test_connection(host):\n    return ping(host)\n";
    assert_eq!(outline("net.py", text), ["test_connection=", "test_connection", ""]);
    assert_eq!(outline("tests/test_net.py", text), ["", "", "test_connection"]);
}

#[test]
fn javascript_has_functions_definitions_and_tests() {
    let text = "\
export const add = (a, b) => a + b, LIMIT = 3;
export default function main() { items.forEach(item => { return item; }); }
class Box { size = 0; grow = () => { this.size++; }; *each() { yield 1; } }
module.exports.pad = function (text) { return text; };
app.get('/', (request, reply) => { reply.send(/x/.test('x')); });
describe('add', () => {
  it('isn\\'t slow', async () => {});
  test.each([[1, 2]])(`adds %i`, function (a) {});
  test.beforeEach('set up', () => {});
});
if (import.meta.vitest) { it.skip(\"inline\", () => {}); }
";
    for path in ["box.js", "box.ts", "box.tsx"] {
        let [functions, definitions, tests] = outline(path, text);
        assert_eq!(functions, "add= main grow each= pad= anonymous", "{path}");
        assert_eq!(definitions, "add LIMIT main Box size grow each pad", "{path}");
        assert_eq!(tests, "isn't slow adds %i inline", "{path}");
        assert_eq!(test_items(path, text).iter().map(|item| &item[..3]).collect::<Vec<_>>(), ["des", "if "]);
    }
    let wrapped = "(function () { exports.f = () => 1; test('f', () => {}); })();\n";
    assert!(test_items("lib.js", wrapped).is_empty());
    assert_eq!(outline("a.ts", "interface A {}\ntype B = 1;\nenum C {}\n")[1], "A B C");
}

const RUST: &str = "\
pub struct Total { cents: u32 }
impl Total {
    #[inline]
    pub fn get(&self) -> u32 { let f = || { return 1; }; self.cents }
    /// For tests.
    #[cfg(all(unix, test))]
    // A remark.
    fn zero() -> Self { Self { cents: 0 } }
}
#[cfg(not(test))]
fn real() {}
#[cfg(any(test, unix))]
fn either() { #[cfg(test)] return; }
#[cfg(test)]
mod tests {
    #[tokio::test(flavor = \"multi_thread\")]
    #[should_panic]
    async fn adds() {}
    fn helper() {}
}
proptest! { #[test] fn any(x in 0..1) {} }
";

#[test]
fn rust_has_functions_definitions_and_tests() {
    assert_eq!(outline("src/lib.rs", RUST), ["get= real either", "Total cents get real either", "adds"]);
    let items = test_items("src/lib.rs", RUST);
    let starts: Vec<_> = items.iter().map(|item| item.trim().lines().next().unwrap()).collect();
    assert_eq!(starts, ["/// For tests.", "#[cfg(test)]", "proptest! { #[test] fn any(x in 0..1) {} }"]);
    let (_, file) = parsed("src/lib.rs", RUST);
    assert!(file.slice(&file.tests[0].range).starts_with("#[tokio::test"));
}

#[test]
fn go_has_functions_definitions_and_tests() {
    let text = "package a\n\nconst Limit = 3\n\ntype Box struct{ Size int }\n\nvar hook = func() int { return 1 }\n\n\
        func (b Box) Grow() {}\n\nfunc TestMain(m *testing.M) {}\n\nfunc Testify() {}\n\nfunc TestGrow(t *testing.T) {}\n";
    let [functions, definitions, tests] = outline("a_test.go", text);
    assert_eq!(functions, "hook= Grow TestMain Testify");
    assert_eq!(definitions, "Limit Box Size hook Grow TestMain Testify");
    assert_eq!(tests, "TestGrow");
    assert_eq!(outline("a.go", text)[2], "");
}

#[test]
fn tests_move_to_the_same_block_of_another_file() {
    let old = "impl A { fn f() {} #[cfg(test)] fn old() {} }\n#[cfg(test)]\nmod tests { #[test] fn a() {} }\n";
    let new = "#[cfg(test)]\nmod tests {}\nimpl A { fn g() {} }\n";
    let words = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        with_tests_of("a.rs", new, old).map(words).unwrap(),
        "impl A { fn g() {} #[cfg(test)] fn old() {} } #[cfg(test)] mod tests { #[test] fn a() {} }"
    );
    assert_eq!(with_tests_of("a.rs", "impl B {}\n", old), None);
    assert_eq!(with_tests_of("a.rs", "impl A {\n#[cfg(test)] fn new() {}", old), None);

    let main = "if __name__ == '__main__':\n    main()\n";
    let moved = with_tests_of(
        "a.py",
        &format!("def test_new():\n    assert 2\nx = 1\n{main}"),
        "def test_old():\n    assert 1",
    );
    assert_eq!(moved.unwrap(), format!("\nx = 1\n\ndef test_old():\n    assert 1\n{main}"));
}

#[test]
fn a_line_belongs_to_its_innermost_function() {
    let (_, file) = parsed("box.py", PYTHON);
    let at = |lines| file.functions_at(&[file.lines(lines)]).iter().map(|it| it.name.as_str()).collect::<Vec<_>>();
    assert_eq!([at(7..=7), at(4..=4), at(7..=8)], [vec!["inner"], vec!["outer"], vec!["outer", "inner"]]);
    assert!(at(1..=1).is_empty() && at(20..=20).is_empty() && at(99..=100).is_empty());
}

#[test]
fn offsets_are_the_files_however_it_is_saved() {
    let (_, file) = parsed("a.py", b"\xef\xbb\xbf# \xe9\r\ndef f():\r\n    '''Does nothing.'''\r\n");
    assert_eq!(file.slice(&file.functions[0].range), "def f():\r\n    '''Does nothing.'''");
    assert!(file.functions[0].is_empty && file.line_of(file.functions[0].range.start) == 2);
    assert!(parsed("a.py", "def f(:\n").1.has_errors);
    assert!(SourceFile::parse(&FakeRun::new(&[]).written("a.rb", ""), Side::Snapshot, "a.rb").is_none());
}
