package outline

import (
	"context"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/text"
)

// Past any of these limits the rest of a file is not read. A line this long is minified.
const (
	maxTime  = 4 * time.Second
	maxBytes = 2 << 20
	maxLine  = 50_000
)

// In blanked code these take the place of every byte of a comment or a string, line breaks included.
const (
	commentMark = "\f"
	stringMark  = `"`
)

const space = " \t\r\n" + commentMark

// A blanked value is source text with only its code left, at the same offsets.
type blanked struct {
	language     *language
	source, code string
	breaks       []int       // the offset of each line break in source
	groupEnds    map[int]int // for each opening bracket, the offset after its group
}

func blank(ctx context.Context, language *language, source string) blanked {
	b := blanked{language: language, source: source}
	size := 0
	for line := range strings.Lines(source) {
		if len(line) > maxLine || size+len(line) > maxBytes {
			break
		}
		size += len(line)
		if strings.HasSuffix(line, "\n") {
			b.breaks = append(b.breaks, size-1)
		}
	}
	b.code = language.blank(ctx, source[:size])
	p := pairBrackets(b.code, false)
	if p.unbalanced {
		p = pairBrackets(b.code, true)
	}
	b.groupEnds = p.ends
	return b
}

// blank returns the code of source, or of as much as there was time for.
func (l *language) blank(ctx context.Context, source string) string {
	code, done := []byte(source), 0
	lexer := l.lexer()
	found, err := lexer.FindStringMatch(source)
	for ; found != nil && ctx.Err() == nil; found, err = lexer.FindNextMatch(found) {
		mark, part := " ", &found.Group
		if comment := found.GroupByName("comment"); comment.RuneLength > 0 {
			mark, part = commentMark, comment
		} else if literal := found.GroupByName("string"); literal.RuneLength > 0 {
			mark, part = stringMark, literal
		}
		start, length := part.ByteRange()
		done = start + copy(code[start:], strings.Repeat(mark, length))
	}
	if err != nil || ctx.Err() != nil {
		return string(code[:done])
	}
	return string(code)
}

// line returns the number of the line that holds an offset.
func (b *blanked) line(offset int) int {
	before, _ := slices.BinarySearch(b.breaks, offset)
	return before + 1
}

// offset returns where a line starts.
func (b *blanked) offset(line int) int {
	switch {
	case line <= 1:
		return 0
	case line-2 < len(b.breaks):
		return min(b.breaks[line-2]+1, len(b.code))
	}
	return len(b.code)
}

// indent returns that of the line that holds an offset.
func (b *blanked) indent(offset int) int {
	return len(text.Indent(b.code[b.offset(b.line(offset)):]))
}

// skipSpace returns the offset of the first code from at on.
func (b *blanked) skipSpace(at int) int {
	return len(b.code) - len(strings.TrimLeft(b.code[at:], space))
}

// next returns the offset after the byte at at, or after the group that it opens.
func (b *blanked) next(at int) int {
	if strings.IndexByte("([{", b.code[at]) < 0 {
		return at + 1
	}
	return b.groupEnds[at]
}

// documented returns the line where the comment just above an offset starts, or its own.
func (b *blanked) documented(offset int) int {
	start := b.offset(b.line(offset))
	for start > 0 {
		above := b.code[strings.LastIndexByte(b.code[:start-1], '\n')+1 : start]
		if strings.Trim(above, space) != "" || !strings.Contains(above, commentMark) {
			break
		}
		start -= len(above)
	}
	return b.line(start)
}
