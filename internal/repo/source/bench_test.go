package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// BenchmarkLargeRepository has 50,000 files of about 3 KB, half Go and half TypeScript.
// The list of files is given: making it is the cost of another package.
func BenchmarkLargeRepository(b *testing.B) {
	files := tree{"go.mod": "module m\ngo 1.26\n", "AGENTS.md": "Be brief.\n"}
	for i := range 25_000 {
		dir, n := i/25, i%25
		var goHead, goBody, tsHead, tsBody strings.Builder
		for k := range 12 {
			other := (dir + 1 + 37*k) % 1000
			fmt.Fprintf(&goHead, "import \"m/go/p%d\"\n", other)
			fmt.Fprintf(&goBody, "// F%d_%d does one step of the work, and says whether it could.\nfunc F%[1]d_%[2]d(t *T%[1]d) error {\n"+
				"\tif t.Size > %[2]d {\n\t\treturn p%[3]d.F%[2]d_0(&p%[3]d.T%[2]d{Size: t.Size - 1})\n\t}\n\treturn nil\n}\n\n", n, k, other)
			fmt.Fprintf(&tsHead, "import {T%d, f%[1]d_0} from '../p%d/m%[1]d'\n", k, other)
			fmt.Fprintf(&tsBody, "/** Does one step of the work, and says whether it could. */\nexport function f%d_%d(t: T%[2]d): boolean {\n"+
				"  if (t.size > %[2]d) {\n    return f%[2]d_0({size: t.size - 1})\n  }\n  return true\n}\n\n", n, k)
		}
		files[fmt.Sprintf("go/p%d/m%d.go", dir, n)] = fmt.Sprintf("package p%d\n%stype T%d struct{ Size int }\n%s", dir, &goHead, n, &goBody)
		files[fmt.Sprintf("ts/p%d/m%d.ts", dir, n)] = fmt.Sprintf("%sexport interface T%d { size: number }\n%s", &tsHead, n, &tsBody)
	}
	names := slices.Sorted(maps.Keys(files))
	f := repository(b, files)
	f.opts.List = func(context.Context) ([]string, error) { return names, nil }

	b.Run("brief", func(b *testing.B) {
		paths := []string{"go/p5/m20.go", "go/p700/m21.go", "ts/p9/m22.ts", "ts/p300/m23.ts"}
		for b.Loop() {
			fresh := Open(f.opts) // nothing is parsed yet
			for _, name := range paths {
				if _, err := fresh.Resolve(b.Context(), name); err != nil {
					b.Fatal(err)
				}
			}
			conventions, _ := fresh.Conventions(b.Context(), paths)
			versions, _ := fresh.Versions(b.Context(), paths)
			if len(conventions) != 1 || len(versions) != 1 {
				b.Fatalf("%d conventions, %d versions; want 1 and 1", len(conventions), len(versions))
			}
		}
	})
	for name, pattern := range map[string]string{"literal": "p999/m7", "any case": "(?i)P999/M7", "regexp": `func F\d+_11\(`, "no literal": `[0-9]{4}`} {
		b.Run("search "+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := f.Search(b.Context(), pattern, "", 100); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
