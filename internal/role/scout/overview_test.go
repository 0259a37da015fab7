package scout

import (
	"fmt"
	"strings"
	"testing"
)

func TestOverviewGivesTestDataOneLine(t *testing.T) {
	for _, dir := range []string{"testdata/", "web/__snapshots__/", "tests/Fixtures/"} {
		for _, sources := range []int{1, 2 * maxOverview} {
			var files []string
			for i := range sources {
				files = append(files, fmt.Sprintf("src/f%d.go", i))
			}
			for i := range 100 {
				files = append(files, fmt.Sprintf("%scase%d/in.txt", dir, i))
			}
			if got := Overview(files); !strings.Contains(got, dir+" (100)") || strings.Contains(got, "case") {
				t.Errorf("with %d sources and data in %s, got:\n%s", sources, dir, got)
			}
		}
	}
}
