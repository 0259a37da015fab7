// Package outline finds the declarations in source text.
//
// Every language is read in the same way. Comments and strings are blanked, brackets and indentation divide the rest
// into statements, and a table says which statements declare what. So results are close, but not exact.
// It accepts any text, however broken, and bounds the time it spends on it. It reads no files.
package outline

import (
	"context"
	"fmt"
	"strings"
)

// A kind is a sort of declaration.
type kind int

const (
	ignored        kind = iota // a statement that only looks like a declaration
	value                      // a constant, variable, macro or alias
	field                      // a value in a type; an outline leaves it out
	function                   // what it holds is not listed
	class                      // any type that may have members
	implementation             // more members for a type that is declared elsewhere
	object                     // a value that may have methods
	block                      // a namespace or, with no name, any statement that only holds others
	group                      // constants or variables that are declared together
)

// A Decl is a declaration. Lines count from 1.
type Decl struct {
	Name     string // after those of the types and namespaces around it, joined by dots
	From, To int    // with its doc comment, decorators and attributes

	kind      kind
	depth     int // how many declarations enclose its text
	signature string
}

// A File is what was found in one text.
type File struct {
	Decls []Decl // those outside functions, in order of position
	Cut   int    // if not 0, a limit was reached at this line and the rest was not read

	blanked
}

// Supports reports whether a file's extension is that of a language with outlines.
func Supports(name string) bool { return languageOf(name) != nil }

// Parse returns the outline of source, whose lines end in LF. The name gives its language.
func Parse(ctx context.Context, name, source string) *File {
	language := languageOf(name)
	if language == nil {
		return &File{}
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	f := &File{blanked: blank(ctx, language, source)}
	if len(f.code) < len(source) {
		f.Cut = f.line(len(f.code))
	}
	f.read(ctx, 0, len(f.code), scope{rules: language.declarations})
	return f
}

// String returns one line for each declaration, with its line range.
func (f *File) String() string {
	var b strings.Builder
	for i, d := range f.Decls {
		sharesLines := i > 0 && d.From == f.Decls[i-1].From && d.To == f.Decls[i-1].To
		if d.kind == field || sharesLines {
			continue
		}
		fmt.Fprintf(&b, "%s%d", strings.Repeat("  ", d.depth), d.From)
		if d.To > d.From {
			fmt.Fprintf(&b, "-%d", d.To)
		}
		fmt.Fprintf(&b, " %s\n", d.signature)
	}
	if f.Cut > 0 && b.Len() > 0 {
		fmt.Fprintf(&b, "%d- (too large or dense to outline; search it)\n", f.Cut)
	}
	return b.String()
}
