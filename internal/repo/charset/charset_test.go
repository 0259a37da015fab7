package charset

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNamesAsPeopleWriteThem(t *testing.T) {
	for _, tt := range []struct{ names, content, want string }{
		{"SHIFT-JIS Shift_JIS shiftjis sjis CP932 windows-31j ms932", "\x95\x5c\x8e\xa6", "表示"},
		{"EUC-JP eucJP eucjp-ms", "\xc6\xfc\xcb\xdc", "日本"},
		{"ISO-2022-JP", "\x1b$BF|\x1b(B", "日"},
		{"GBK cp936 GB2312 gb18030", "\xd6\xd0", "中"},
		{"latin1 Latin-1 ISO-8859-1 cp1252 Windows-1252", "caf\xe9", "café"},
		{"cp949 EUC-KR", "\xc7\xd1", "한"},
		{"UTF-16LE utf-16le", "a\x00\xe5\x65", "a日"},
		{"UTF-16LE-BOM UTF-16", "\xff\xfea\x00", "a"},
		{"UTF-32BE", "\x00\x00\x65\xe5", "日"},
		{"utf-8 UTF8 utf-8-bom unset", "日", "日"},
	} {
		for name := range strings.FieldsSeq(tt.names) {
			if got := Named(name).Decode(tt.content); got != tt.want {
				t.Errorf("%s decodes to %q, want %q", name, got, tt.want)
			}
			if got, err := Named(name).Encode(tt.want, ""); got != tt.content {
				t.Errorf("%s encodes to %q (%v), want %q", name, got, err, tt.content)
			}
		}
	}
}

func TestAnEditKeepsOtherBytes(t *testing.T) {
	// ≒ is 81E0 and 8790, 髙 is EEE0 and FBFC, and F040 is a character of the user's own.
	for _, tt := range []struct{ name, encoding, original, text, want, refusal string }{
		{"other lines", "cp932", "\x87\x90\nx\n\x81\xe0\xee\xe0\n", "≒\n表\n≒髙\n", "\x87\x90\n\x95\x5c\n\x81\xe0\xee\xe0\n", ""},
		{"the same line", "cp932", "\x87\x90 x \x81\xe0\xee\xe0\r\n", "≒ y ≒髙\r\n", "\x87\x90 y \x81\xe0\xee\xe0\r\n", ""},
		{"one of two that read alike goes", "cp932", "\x87\x90\nx\n\x81\xe0\n", "x\n≒\n", "x\n\x81\xe0\n", ""},
		{"bytes that are no character", "cp932", "\xf0\x40\nx\n", "\ufffd\ny\n", "\xf0\x40\ny\n", ""},
		{"their line", "cp932", "\xf0\x40 x\n", "\ufffd y\n", "", "bytes that are not cp932"},
		{"an older escape", "ISO-2022-JP", "\x1b$@F|\x1b(B\nx\n", "日\n本\n", "\x1b$@F|\x1b(B\n\x1b$BK\\\x1b(B\n", ""},
		{"a byte order mark", "latin1", "\xfe\xff\x00a", "\ufeffb", "\xfe\xff\x00b", ""},
		{"UTF-8 that cannot be as declared", "EUC-JP", "あ\n", "あ😀\n", "あ😀\n", ""},
		{"no such character", "Shift_JIS", "x\n", "😀\n", "", "is in Shift_JIS, which cannot hold 😀 (U+1F600)"},
		{"nor in Latin-1", "latin1", "x\n", "€\n", "", "cannot hold €"},
		{"an unknown encoding", "klingon", "x\n", "é\n", "", "does not know"},
	} {
		got, err := Named(tt.encoding).For(tt.original).Encode(tt.text, tt.original)
		refused := err != nil && tt.refusal != "" && strings.Contains(err.Error(), tt.refusal)
		if got != tt.want || refused != (tt.refusal != "") {
			t.Errorf("%s: got %q, %v; want %q, %q", tt.name, got, err, tt.want, tt.refusal)
		}
	}
}

func TestAnInsertionChangesNoOtherByte(t *testing.T) {
	sjis := Named("Shift_JIS")
	codes := []string{"\x87\x90", "\x81\xe0", "\xee\xe0", "\xfb\xfc", "\x95\x5c", "\xb1", "\\", "a", "\n", "\r\n"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		part := func() (s string) {
			for range random.IntN(30) {
				s += codes[random.IntN(len(codes))]
			}
			return s
		}
		head, tail := part(), part()
		got, err := sjis.Encode(sjis.Decode(head)+"能"+sjis.Decode(tail), head+tail)
		if want := head + "\x94\x5c" + tail; got != want {
			t.Fatalf("seed %d: got %q (%v), want %q", seed, got, err, want)
		}
	}
}

func TestEscapedShowsWhatIsNoCharacter(t *testing.T) {
	if got, want := Named("cp932").Escaped("\x95\x5c\xf0\x40a\xff"), `表\xf0\x40a\xff`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
