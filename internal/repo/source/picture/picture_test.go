package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func encoded(t testing.TB, pixels image.Image) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, pixels); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func blank(width, height int) *image.Gray { return image.NewGray(image.Rect(0, 0, width, height)) }

// photo returns a JPEG with an EXIF orientation: 1 is upright, and 6 is on its side.
func photo(t testing.TB, width, height int, orientation byte) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := jpeg.Encode(&data, image.NewRGBA(image.Rect(0, 0, width, height)), nil); err != nil {
		t.Fatal(err)
	}
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	return slices.Concat(data.Bytes()[:2], []byte(exif), []byte{orientation, 0, 0, 0, 0, 0, 0}, data.Bytes()[2:])
}

func TestLoad(t *testing.T) {
	small := encoded(t, blank(30, 20))
	noise := image.NewRGBA(image.Rect(0, 0, 700, 700))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var drawing bytes.Buffer
	if err := gif.Encode(&drawing, blank(3, 2), nil); err != nil {
		t.Fatal(err)
	}
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	bomb := bytes.Clone(small) // its header claims far more pixels than it has
	binary.BigEndian.PutUint32(bomb[16:], 90_000)
	binary.BigEndian.PutUint32(bomb[20:], 90_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))

	for _, tt := range []struct {
		name string
		data []byte
		want string
	}{
		{"small", small, "image/png 30×20"},
		{"tall", encoded(t, blank(100, 4000)), "image/png 50×2000"},
		{"a line", encoded(t, blank(8000, 1)), "image/png 2000×1"},
		{"many pixels", encoded(t, blank(1500, 1500)), "image/png 1449×1449"},
		{"many bytes", encoded(t, noise), "image/jpeg 700×700"},
		{"a photo", photo(t, 30, 20, 1), "image/jpeg 30×20"},
		{"a photo on its side", photo(t, 30, 20, 6), "image/png 20×30"},
		{"a large one", photo(t, 4000, 100, 6), "image/png 50×2000"},
		{"GIF", drawing.Bytes(), "image/png 3×2"},
		{"WebP", webp, "image/png 1×1"},
		{"text", []byte("version https://git-lfs"), "not a PNG"},
		{"empty", nil, "not a PNG"},
		{"cut short", small[:len(small)-20], "damaged"},
		{"huge file", make([]byte, MaxFileSize+1), "limit of 16 MB"},
		{"huge when decoded", bomb, "90000×90000 pixels"},
	} {
		got, err := Load(tt.data)
		if said := fmt.Sprintf("%s %d×%d %v", got.MediaType, got.Width, got.Height, err); !strings.Contains(said, tt.want) {
			t.Errorf("%s: got %s, want %s", tt.name, said, tt.want)
		}
		if size, _, _ := image.DecodeConfig(bytes.NewReader(got.Data)); size.Width != got.Width || len(got.Data) > maxBytes {
			t.Errorf("%s: its %d bytes are %d pixels wide, and it says %d", tt.name, len(got.Data), size.Width, got.Width)
		}
	}
}

func BenchmarkLoadARetinaScreenshot(b *testing.B) {
	data := encoded(b, image.NewRGBA(image.Rect(0, 0, 2880, 1800)))
	for b.Loop() {
		if _, err := Load(data); err != nil {
			b.Fatal(err)
		}
	}
}
