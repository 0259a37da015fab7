// Package outline finds the declarations, imports and used names in source text.
//
// It accepts any text, however broken, and bounds the time it spends on it. Go is
// parsed; other languages are read from tokens, so their results are close but not
// exact. It reads no files.
package outline

import (
	"fmt"
	"path"
	"strings"

	"bungyo/internal/repo/toolchain"
)

// A Language is a family of files that are read the same way.
type Language int

// The languages with outlines.
const (
	None Language = iota
	Go
	Python
	JavaScript // and TypeScript
	Rust
	Java
	C // and C++
	CSharp
	Kotlin
	PHP
	Ruby
	Swift
)

// LanguageOf goes by a file's extension.
func LanguageOf(name string) Language {
	extension := strings.ToLower(path.Ext(name))
	switch extension {
	case ".cs":
		return CSharp
	case ".kt", ".kts":
		return Kotlin
	case ".php":
		return PHP
	case ".rb", ".rake":
		return Ruby
	case ".swift":
		return Swift
	}
	switch toolchain.OfExtension(extension) {
	case toolchain.Go:
		return Go
	case toolchain.Python:
		return Python
	case toolchain.Node:
		return JavaScript
	case toolchain.Rust:
		return Rust
	case toolchain.JVM:
		return Java
	case toolchain.C:
		return C
	}
	return None
}

// A Kind is a sort of declaration.
type Kind int

// The kinds of declaration.
const (
	Value Kind = iota // a constant, variable or macro
	Field             // a value in a type; an outline leaves it out
	Func
	Type
	Block // a namespace, module or impl block: it only holds others
)

// A Decl is a declaration outside any function. Lines count from 1.
type Decl struct {
	Name      string
	Owner     string // the types and namespaces around it, joined by dots
	Kind      Kind
	From, To  int // with its doc comment, decorators and attributes
	Line      int // where it starts without those
	Depth     int // how many declarations enclose its text
	Signature string
}

// FullName is the name with its owner's.
func (d Decl) FullName() string { return join(d.Owner, d.Name) }

func join(owner, name string) string {
	if owner == "" || name == "" {
		return owner + name
	}
	return owner + "." + name
}

// An Import binds a local name to a module, or to a name in it.
type Import struct {
	Module string // as written, with slashes, dots or ::
	Name   string // "" for the module itself; All for everything in it
	As     string // "" if it binds no name, and in Go
}

// All is the Name of an import that brings in every name of its module.
const All = "*"

// A File is what was found in one text. It does not change.
type File struct {
	Language Language
	Package  string   // in Go and Java
	Decls    []Decl   // in order of position
	Imports  []Import // in Go, Python, JavaScript and Rust
	Cut      int      // if not 0, a limit was reached at this line and the rest was not read

	text string
	code func() string // text with its comments and strings blanked
}

// String returns one line for each declaration, with its line range.
func (f *File) String() string {
	var b strings.Builder
	for i, d := range f.Decls {
		sharesLines := i > 0 && d.From == f.Decls[i-1].From && d.To == f.Decls[i-1].To
		if d.Kind == Field || sharesLines {
			continue
		}
		fmt.Fprintf(&b, "%s%d", strings.Repeat("  ", d.Depth), d.From)
		if d.To > d.From {
			fmt.Fprintf(&b, "-%d", d.To)
		}
		fmt.Fprintf(&b, " %s\n", d.Signature)
	}
	if f.Cut > 0 && b.Len() > 0 {
		fmt.Fprintf(&b, "%d- (too large or dense to outline; search it)\n", f.Cut)
	}
	return b.String()
}

const maxSignature = 140
