package scout

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
)

const maxOverview = 200 // entries

// Overview lists a repository's files or, if they are many, its directories to
// the greatest depth at which the list stays short.
func Overview(files []string) string {
	entries := count(files, func(file string) string { return file })
	if len(entries) > maxOverview {
		entries = fold(files, 1)
		for depth := 2; depth <= 4 && len(entries) < maxOverview; depth++ {
			deeper := fold(files, depth)
			if len(deeper) > maxOverview {
				break
			}
			entries = deeper
		}
	}
	return "The repository holds:\n" + text.Column(entries, maxOverview)
}

// fold lists the top's files, and counts the others by directory down to depth.
func fold(files []string, depth int) []string {
	return count(files, func(file string) string {
		end := 0
		for range depth {
			end += strings.IndexByte(file[end:], '/') + 1
		}
		return cmp.Or(file[:end], file)
	})
}

// count lists the entry of each file, with the number of files for a directory. Nothing is listed below one of test data.
func count(files []string, entryOf func(file string) string) []string {
	counts := map[string]int{}
	for _, file := range files {
		entry := entryOf(file)
		counts[cmp.Or(testDataDir(entry), entry)]++
	}
	entries := slices.Sorted(maps.Keys(counts))
	for i, entry := range entries {
		if strings.HasSuffix(entry, "/") {
			entries[i] = fmt.Sprintf("%s (%d)", entry, counts[entry])
		}
	}
	return entries
}

// testDataDir returns a path as far as its first directory of test data, or "".
func testDataDir(entry string) (dir string) {
	for name := range strings.SplitSeq(path.Dir(entry), "/") {
		dir += name + "/"
		if strings.EqualFold(name, "fixtures") || toolchain.IsTestData(name+"/file") {
			return dir
		}
	}
	return ""
}
