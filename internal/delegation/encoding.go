package delegation

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/check"
)

// encodingFlags flags the files whose text a command has damaged, as one does that takes every file for UTF-8.
func (d *delegation) encodingFlags(ctx context.Context, files []check.FileVersions) (flags []flag) {
	var paths []string
	for _, f := range files {
		if !charset.Plain(f.New) {
			paths = append(paths, f.Path)
		}
	}
	declared := d.repo.Charsets(ctx, paths...)
	for _, f := range files {
		encoding := declared[f.Path].For(string(f.Old))
		faults := func(content []byte) int { return strings.Count(encoding.Decode(string(content)), charset.Replacement) }
		var damage string
		switch {
		case gained(f, charset.Replacement) && !charset.Plain(f.Old):
			damage = "gains U+FFFD, which a command writes in place of text that it cannot decode"
		case encoding.Name != "" && faults(f.New) > faults(f.Old):
			damage = "gains bytes that are not " + encoding.Name
		case encoding.Name != "" && !d.repo.Storable(ctx, f.Path, f.New):
			damage = "has a character that git's " + encoding.Name + " lacks, so git will refuse to add it"
		}
		if damage != "" {
			flags = append(flags, flag{Text: f.Path + ": " + damage, Content: fmt.Sprintf("%.8x", sha256.Sum256(f.New))})
		}
	}
	return flags
}
