package check

import "testing"

func TestOnlyAHelperThatOldTestsCouldMeetIsInDoubt(t *testing.T) {
	const old = "def test_old():\n    assert size([1]) == 1\n"
	for name, tt := range map[string]struct {
		added   string
		inDoubt bool
	}{
		"a class":           {"class Pair(Base):\n    def get(self):\n        return 1\ndef test_new():\n    assert Pair().get()\n", false},
		"a function":        {"def pair():\n    return 1\ndef test_new():\n    assert pair()\n", false},
		"one that shadows":  {"def size(x):\n    return 1\ndef test_new():\n    assert size(2)\n", true},
		"a runner's hook":   {"def setup_module():\n    prepare()\ndef test_new():\n    assert 1\n", true},
		"an unasked helper": {"@pytest.fixture(autouse=True)\ndef pair():\n    prepare()\ndef test_new(pair):\n    assert 1\n", true},
	} {
		changes := []FileVersions{{Path: "tests/test_a.py", Old: []byte(old), New: []byte(old + tt.added)}}
		if flags := Weakened(changes, nil, nil, TrialFailed); (len(flags) > 0) != tt.inDoubt {
			t.Errorf("%s: the flags are %v, want some = %v", name, flags, tt.inDoubt)
		}
	}
}
