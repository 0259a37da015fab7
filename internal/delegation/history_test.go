package delegation

import "testing"

func TestSubject(t *testing.T) {
	for spec, want := range map[string]string{
		"# Add a flag\n\nDetails.":  "Add a flag",
		"Add a flag. Then test it.": "Add a flag",
		"Add FlagSet.Len, the number of defined flags, hidden ones too, with a test of each kind.": "Add FlagSet.Len, the number of defined flags, hidden ones too",
	} {
		if got := subject(spec); got != want {
			t.Errorf("subject(%q) = %q, want %q", spec, got, want)
		}
	}
}
