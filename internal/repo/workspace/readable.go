package workspace

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"bungyo/internal/base/blob"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/charset"
)

// maxDecoded bounds the base64 that a diff spells out.
const maxDecoded = 16 << 10

var (
	nulRuns   = lazy.Regexp(`\x00{8,}`)
	textLine  = lazy.Regexp(`^[\t -~]{2,}\r?\n`)
	textPiece = lazy.Regexp(`[\t -~]{20}`)
)

// The forms of content that a diff names.
const (
	formBinary = "binary"
	formLegacy = `not UTF-8, so other bytes are shown as \xNN`
)

// readable returns all of content that a person could read, as UTF-8, and its form unless that is UTF-8.
func readable(content string, declared charset.Charset) (text, form string) {
	if encoding := declared.For(content); encoding.Name != "" && content != "" {
		content = strings.TrimPrefix(encoding.Escaped(content), "\ufeff")
		form = encoding.Name
	}
	if !mostlyText(content) {
		if !textLine().MatchString(content) {
			return "", formBinary
		}
		content = maskPayloads(content) // a shell runs a script that has an archive appended
	}
	if !utf8.ValidString(content) {
		content = escapeInvalid(content)
		form = formLegacy
	}
	if strings.Contains(content, "\x00") {
		content = nulRuns().ReplaceAllStringFunc(content, func(run string) string { return fmt.Sprintf("[%d ␀]", len(run)) })
		content = strings.ReplaceAll(content, "\x00", "␀")
	}
	return blob.Mask(content), form
}

// mostlyText reports whether few bytes are control characters; a tenth of compressed data are.
// NUL does not count, because shells and compilers skip it.
func mostlyText(content string) bool {
	controls := 0
	for i := range len(content) {
		c := content[i]
		isSpace := '\t' <= c && c <= '\r'
		usualInText := c == 0 || c == '\x1b' || isSpace
		if c < ' ' && !usualInText {
			controls++
		}
	}
	return controls*50 <= len(content)-strings.Count(content, "\x00")
}

// maskPayloads puts one placeholder for each run of lines that hold no text.
func maskPayloads(content string) string {
	var out, payload strings.Builder
	flush := func() {
		if payload.Len() > 0 {
			out.WriteString(blob.Placeholder(payload.String()) + "\n")
			payload.Reset()
		}
	}
	for line := range strings.Lines(content) {
		byChance := payload.Len() > 0 && len(line) < 4
		isText := !byChance && utf8.ValidString(line) && mostlyText(line)
		if isText || textPiece().MatchString(line) {
			flush()
			out.WriteString(line)
		} else {
			payload.WriteString(line)
		}
	}
	flush()
	return out.String()
}

func escapeInvalid(content string) string {
	var out strings.Builder
	for content != "" {
		r, size := utf8.DecodeRuneInString(content)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, content[0])
		} else {
			out.WriteString(content[:size])
		}
		content = content[size:]
	}
	return out.String()
}

// decodedBlobs spells out the blobs that a file gains and that are text in base64, as a script or an SVG can be.
func decodedBlobs(before, after string) string {
	var out strings.Builder
	known := map[string]bool{}
	for _, data := range blob.All(before) {
		known[data] = true
	}
	for _, data := range blob.All(after) {
		if len(data) > maxDecoded || known[data] {
			continue
		}
		decoded, err := base64.RawStdEncoding.DecodeString(data)
		if text := string(decoded); err == nil && utf8.ValidString(text) && mostlyText(text) && !strings.Contains(text, "\x00") {
			fmt.Fprintf(&out, "%s is the base64 of:\n+%s\n", blob.Placeholder(data), strings.ReplaceAll(text, "\n", "\n+"))
		}
	}
	return out.String()
}
