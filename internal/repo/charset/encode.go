package charset

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Encode returns the bytes of a file that held original and is now to read as text.
func (c Charset) Encode(text, original string) (string, error) {
	if c.encoding == nil {
		return text, nil
	}
	before := c.Decode(original)
	if text == before {
		return original, nil
	}
	encode := c.encode
	if again, _ := c.encode(before); again != original {
		encode = func(text string) (string, error) { return c.respell(text, original) }
	}
	content, err := encode(text)
	if err == nil && c.Decode(content) != text {
		err = fmt.Errorf("is in %s, and would not read the same after this edit; change it with a command", c.Name)
	}
	return content, err
}

func (c Charset) encode(text string) (string, error) {
	content, err := c.encoding.NewEncoder().String(text)
	if err == nil {
		return content, nil
	}
	for _, r := range text {
		if _, err := c.encoding.NewEncoder().String(string(r)); err == nil {
			continue
		}
		if r == utf8.RuneError {
			return "", fmt.Errorf("has bytes that are not %s, shown as %c; change such a line with a command", c.Name, r)
		}
		return "", fmt.Errorf("is in %s, which cannot hold %c (%[2]U); use another character, or an escape", c.Name, r)
	}
	return "", err
}

// respell encodes text for a file that the encoder would not give back as it is. Shift_JIS, for one, has
// two codes for ≒ and for some hundreds of other characters. Lines that stay keep their bytes.
func (c Charset) respell(text, original string) (string, error) {
	old, lines := slices.Collect(strings.Lines(original)), slices.Collect(strings.Lines(text))
	encoded := make([]string, len(lines))
	// The lines at the end are matched first, so that a deleted line does not pass its bytes to a later one that reads alike.
	for len(old) > 0 && len(lines) > 0 && c.Decode(old[len(old)-1]) == lines[len(lines)-1] {
		encoded[len(lines)-1] = old[len(old)-1]
		old, lines = old[:len(old)-1], lines[:len(lines)-1]
	}
	places := map[string][]int{}
	for i, line := range old {
		decoded := c.Decode(line)
		places[decoded] = append(places[decoded], i)
	}
	for i, line := range lines {
		if at := places[line]; len(at) > 0 {
			encoded[i] = old[at[0]]
			old[at[0]] = ""
			places[line] = at[1:]
		}
	}
	replaced := c.codes(strings.Join(old, ""))
	for i, line := range lines {
		var err error
		if encoded[i] == "" {
			encoded[i], err = c.encodeWith(replaced, line)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(encoded, ""), nil
}

// codes returns the bytes of each character that is not written in ASCII, once for each time that content has it.
func (c Charset) codes(content string) map[rune][]string {
	codes := map[rune][]string{}
	for r, code := range c.characters(content) {
		if r != utf8.RuneError && code >= "\x80" {
			codes[r] = append(codes[r], code)
		}
	}
	return codes
}

// encodeWith encodes a changed line. Its characters use up the codes that they had before the change.
func (c Charset) encodeWith(codes map[rune][]string, line string) (string, error) {
	var out strings.Builder
	done := 0
	for at, r := range line {
		if len(codes[r]) == 0 {
			continue
		}
		between, err := c.encode(line[done:at])
		if err != nil {
			return "", err
		}
		out.WriteString(between + codes[r][0])
		codes[r] = codes[r][1:]
		done = at + utf8.RuneLen(r)
	}
	rest, err := c.encode(line[done:])
	return out.String() + rest, err
}
