package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// FileVersions is one file before and after a change. Nil content means that it is absent.
type FileVersions struct {
	Path     string
	Old, New []byte
}

var generatedMark = lazy.Regexp(
	`(?m)^[ \t]*(?://|#|/?\*|--|<!--|;).*(?:Code generated .*DO NOT EDIT|@generated\b|(?i:generated\b.*\bdo not (?:edit|modify)))`,
)

// Generated reports whether a file is a lock file, says that it is generated, or is minified.
// Content can claim that falsely: it never decides what a reviewer may skip.
func Generated(file string, content []byte) bool {
	if toolchain.IsLockFile(file) || generatedMark().Match(content[:min(len(content), 2048)]) {
		return true
	}
	const minifiedWidth = 500
	if !slices.Contains([]string{".js", ".mjs", ".cjs", ".css", ".map"}, path.Ext(file)) {
		return false
	}
	namedMinified := strings.Contains(path.Base(file), ".min.") && content != nil
	return namedMinified || len(content) > minifiedWidth*(1+bytes.Count(content, []byte("\n")))
}
