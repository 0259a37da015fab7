// Package charset converts between UTF-8 and the encoding that is declared for a file, or that its
// byte order mark names. It guesses none, and an edit keeps every byte that it does not change.
package charset

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Replacement is what bytes become if they are no character in a file's encoding.
const Replacement = "\uFFFD"

// A Charset is an encoding with the name that the user gave it. The zero Charset converts nothing.
type Charset struct {
	Name     string
	encoding encoding.Encoding
}

// aliases are the names in iconv and EditorConfig that x/text lacks, without their hyphens and underscores.
var aliases = map[string]string{
	"cp932": "shift_jis", "shiftjis": "shift_jis", "sjiswin": "shift_jis", "cp943": "shift_jis",
	"eucjp": "euc-jp", "eucjpms": "euc-jp", "cp51932": "euc-jp", "ujis": "euc-jp",
	"euckr": "euc-kr", "cp949": "euc-kr", "uhc": "euc-kr", "cp950": "big5", "euccn": "gbk",
	"latin1": "latin1", "cp874": "windows-874",
}

// marked holds the encodings that a byte order mark names. They decode the mark as U+FEFF.
var marked = []struct {
	mark string
	Charset
}{
	{"\xff\xfe\x00\x00", Charset{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}},
	{"\x00\x00\xfe\xff", Charset{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}},
	{"\xff\xfe", Charset{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}},
	{"\xfe\xff", Charset{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}},
	{"\xef\xbb\xbf", Charset{}},
}

// Named returns the encoding that a declaration means. One that x/text lacks holds only ASCII.
func Named(name string) Charset {
	key := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	switch key {
	case "", "utf8", "utf8bom", "set", "unset", "unspecified":
		return Charset{}
	case "utf16", "utf16lebom":
		return Charset{name, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	case "utf32":
		return Charset{name, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)}
	}
	for _, m := range marked {
		if strings.EqualFold(m.Name, name) {
			return m.Charset
		}
	}
	for _, find := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		if found, _ := find(cmp.Or(aliases[key], name)); found != nil && found != encoding.Replacement {
			return Charset{name, found}
		}
	}
	ascii, _ := ianaindex.IANA.Encoding("US-ASCII")
	return Charset{fmt.Sprintf("%q (an encoding that bungyo does not know)", name), ascii}
}

// Plain reports whether content is ASCII text, which reads the same whatever is declared for it.
func Plain[Bytes string | []byte](content Bytes) bool {
	const escape = 0x1b // ISO-2022-JP uses it to shift between alphabets
	for i := range len(content) {
		if c := content[i]; c == 0 || c == escape || c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// For returns the encoding of a file that has c declared for it and begins with content.
// A byte order mark comes before the declaration, and so does UTF-8 that cannot be in c.
func (c Charset) For(content string) Charset {
	for _, m := range marked {
		if strings.HasPrefix(content, m.mark) {
			return m.Charset
		}
	}
	if c.encoding == nil || !utf8.ValidString(content) {
		return c
	}
	text := c.Decode(content)
	garbled := Plain(content) && text != content
	if garbled || strings.Contains(text, Replacement) {
		return Charset{}
	}
	return c
}

// Decoder returns a converter to UTF-8.
func (c Charset) Decoder() transform.Transformer {
	return cmp.Or(c.encoding, encoding.Nop).NewDecoder()
}

// Decode returns content as UTF-8.
func (c Charset) Decode(content string) string {
	if c.encoding == nil {
		return content
	}
	text, _ := c.encoding.NewDecoder().String(content) // it replaces what it cannot decode
	return text
}

// Escaped is Decode, with \xNN for each byte that is no character.
func (c Charset) Escaped(content string) string {
	var out strings.Builder
	for r, bytes := range c.characters(content) {
		if r != utf8.RuneError {
			out.WriteRune(r)
			continue
		}
		for _, b := range []byte(bytes) {
			fmt.Fprintf(&out, `\x%02x`, b)
		}
	}
	return out.String()
}

// characters yields each character of content, with the bytes that it is written in.
func (c Charset) characters(content string) iter.Seq2[rune, string] {
	return func(yield func(rune, string) bool) {
		decoder, rest := c.Decoder(), []byte(content)
		room := make([]byte, utf8.UTFMax)
		for _, r := range c.Decode(content) {
			_, size, _ := decoder.Transform(room[:utf8.RuneLen(r)], rest, true) // it stops when the room is full
			if !yield(r, string(rest[:size])) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Advice says how to declare the encoding of a file.
func Advice(path string) string {
	pattern := strings.ReplaceAll(path, " ", "?")
	return fmt.Sprintf("declare its encoding in .gitattributes, with a line such as `%s encoding=Shift_JIS`", pattern)
}
