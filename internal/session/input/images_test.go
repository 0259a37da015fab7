package input

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/repo/source"
	"bungyo/internal/secret"
)

func TestNamedImages(t *testing.T) {
	dir := t.TempDir()
	hidden := &secret.Paths{Root: dir, Hidden: []string{"private.*"}}
	pngOf := func(width int) []byte {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		return data.Bytes()
	}
	for name, data := range map[string][]byte{
		"shot.png": pngOf(1), "my shot.PNG": pngOf(1), "画面.jpg": pngOf(1), "at\u202fPM@2x.png": pngOf(1),
		"private.png": pngOf(1), "wide.png": pngOf(9000), "text.png": []byte("hello"), "huge.png": make([]byte, 17<<20),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, tt := range []struct{ name, message, want string }{
		{"mention", "see @shot.png, and @shot.png.", "[shot.png]"},
		{"mention within Japanese", "この@画面.jpgを見て", "[画面.jpg]"},
		{"quoted mention", `@"my shot.PNG" @shot.png`, "[my shot.PNG shot.png]"},
		{"dropped with backslashes", `DIR/my\ shot.PNG`, "[my shot.PNG]"},
		{"dropped in quotes", `what's 'DIR/my shot.PNG'`, "[my shot.PNG]"},
		{"dropped after Japanese", "これを見てDIR/shot.png", "[shot.png]"},
		{"dropped as a URL", "file://DIR/my%20shot.PNG", "[my shot.PNG]"},
		{"a screenshot's name", "DIR/at\u202fPM@2x.png", "[at\u202fPM@2x.png]"},
		{"under home", "~/shot.png", "[shot.png]"},
		{"only named", "replace shot.png and /img/logo.png with icon@2x.png or http://x.test/a.png", "[]"},
		{"mention inside quotes", `see "@shot.png"`, "[shot.png]"},
		{"an import", `import logo from "@assets/logo.png"`, "[]"},
		{"hidden", "@private.png", "is hidden"},
		{"in a pasted log", "saved DIR/wide.png", "[]"},
		{"missing", "@none.png", "cannot attach none.png: file does not exist"},
		{"not an image", "@text.png", "not a PNG"},
		{"too many bytes", "@huge.png", "limit of 16 MB"},
		{"too wide to send as it is", "@wide.png", "[wide.png]"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			input := Input{Text: strings.ReplaceAll(tt.message, "DIR", dir), Pasted: "saved " + dir + "/wide.png"}
			options := source.Options{Dir: dir, Checkout: dir, List: func(context.Context) ([]string, error) { return nil, nil }}
			a := Attacher{Root: filepath.Dir(dir), Subdir: filepath.Base(dir), Home: dir, Withheld: hidden, Anywhere: source.Open(options)}
			found := a.findNamed(t.Context(), input)
			if wantsNames := tt.want[0] == '['; wantsNames && found.mistakes != nil {
				t.Errorf("findNamed(%q) failed: %v", tt.message, found.mistakes)
			}
			if got := strings.ReplaceAll(fmt.Sprint(found.imageNames, found.mistakes), dir+"/", ""); !strings.Contains(got, tt.want) {
				t.Errorf("findNamed(%q) = %s, want %s", tt.message, got, tt.want)
			}
			for _, img := range found.images {
				if img.MediaType != "image/png" {
					t.Errorf("media type %q, want that of the content", img.MediaType)
				}
			}
		})
	}
}
