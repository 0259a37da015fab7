package outline

import (
	"strings"

	"bungyo/internal/base/text"
)

// directives takes the preprocessor's lines out of the tokens, and declares its macros.
// Every branch of a conditional stays, unless an earlier one opened or closed a
// bracket: then they are alternatives that cannot both be read.
func (r *reader) directives() {
	type conditional struct {
		depth   int
		skipped bool
	}
	var kept []token
	open := []conditional{{}}
	depth := 0
	for i := 0; i < len(r.tokens); i++ {
		t, top := r.tokens[i], &open[len(open)-1]
		if t.text != "#" || !t.first {
			if !top.skipped {
				kept = append(kept, t)
				depth += strings.Count("({", t.text) - strings.Count(")}", t.text)
			}
			continue
		}
		last := i
		for last+1 < len(r.tokens) && r.tokens[last+1].continuesLineOf(r.tokens[last]) {
			last++
		}
		switch word := r.at(i + 1); {
		case word.is("if ifdef ifndef"):
			open = append(open, conditional{depth, top.skipped})
		case len(open) > 1 && word.is("else elif elifdef elifndef"):
			top.skipped = top.skipped || depth != top.depth
		case len(open) > 1 && word.text == "endif":
			open = open[:len(open)-1]
		case word.text == "define" && last >= i+2 && r.at(i-2).text+r.at(i-1).text != "ifndef"+r.at(last).text: // not an include guard
			r.macro(i, last)
		}
		i = last
	}
	r.tokens = kept
}

func (r *reader) macro(first, last int) {
	start := r.tokens[first]
	line, _, _ := strings.Cut(r.file.text[start.start:r.tokens[last].end], "\n")
	r.file.Decls = append(r.file.Decls, Decl{
		Name: r.tokens[first+2].text, From: r.documented(first), To: r.tokens[last].lastLine, Line: start.line,
		Signature: text.Line(strings.TrimSuffix(line, `\`), maxSignature),
	})
}
