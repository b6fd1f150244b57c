//! RSpec.

use super::*;

#[test]
fn rspec_reports() {
    let cases =
        "require 'units'\ndescribe 'half' do\n  it('of eight') { expect(half(8)).to eq 4 }\n  xit('of nine') {}\nend\n";
    let files = [
        ("lib/units.rb", "def half(n) = n / 2\n"),
        ("spec/a_spec.rb", cases),
        ("spec/b_spec.rb", "describe('other') { it('holds') {} }\n"),
    ];
    let Some(world) = project(&["rspec"], "rspec", &files) else { return };
    world.write("lib/units.rb", "def half(n) = n / 4\n");
    let all = [
        "spec/a_spec.rb::half of eight Failed",
        "spec/a_spec.rb::half of nine Skipped",
        "spec/b_spec.rb::other holds Passed",
    ];
    check_reports(&world, &all, &["half of eight (spec/a_spec.rb:3): expected: 4 got: 2"], 2);

    world.write("lib/units.rb", "def half(\n");
    assert_eq!(explanation(&world).0, "failed");
    assert!(guard_results(&world).did_not_load);
}
