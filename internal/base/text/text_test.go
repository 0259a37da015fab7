package text

import "testing"

func TestText(t *testing.T) {
	keys := []string{"budget", "batch", "implementer"}
	for _, tt := range []struct{ name, got, want string }{
		{"escape is shown", Printable("a\x1b[2Jb"), "a␛[2Jb"},
		{"lone carriage return is shown", Printable("safe\rhidden\r\n"), "safe␍hidden\n"},
		{"C1 and bidi controls", Printable("a\u009b1m\u202eb"), "a�1m�b"},
		{"invalid bytes", Printable("a\x9bb"), "a�b"},
		{"ordinary text", Printable("設計\tメモ\n"), "設計\tメモ\n"},
		{"JSON keeps its value", string(InertJSON([]byte("\"日\u009b\u202e\""))), `"日\u009b\u202e"`},
		{"line is joined and cut", Line("日本語の\n  入力です", 6), "日本語の …"},
		{"head keeps whole characters", Head("日本語", 7), "日本"},
		{"a cut is marked", Cut("日本語", 7, "…"), "日本…"},
		{"what fits is not marked", Cut("日本語", 9, "…"), "日本語"},
		{"singular", Count(1, "file"), "1 file"},
		{"plural", Count(0, "file"), "0 files"},
		{"near match ignores case", Suggest("Budgte", keys), "; did you mean budget?"},
		{"no near match", Suggest("colour", keys), ""},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, tt.got, tt.want)
		}
	}
}
