package patch

import (
	"fmt"
	"strings"

	"bungyo/internal/base/blob"
)

// restoreBlobs gives a section the data that each placeholder in it stands for. A model is shown
// only the placeholder, so that is what it quotes. The data must be in a file that has been read.
func (t *tree) restoreBlobs(s *section) error {
	for _, text := range s.texts() {
		for _, placeholder := range blob.Placeholders(*text) {
			data, found := t.findBlob(placeholder)
			if !found {
				return fmt.Errorf("%s stands for data that is neither in this file nor in one that the edit changes before it; "+
					"copy the data with a command", placeholder)
			}
			*text = strings.ReplaceAll(*text, placeholder, data)
		}
	}
	return nil
}

func (t *tree) findBlob(placeholder string) (data string, found bool) {
	for _, f := range t.files {
		for _, data := range blob.All(f.disk.text) {
			if blob.Placeholder(data) == placeholder {
				return data, true
			}
		}
		if strings.Contains(f.disk.text, placeholder) { // it is the file's own text
			return placeholder, true
		}
	}
	return "", false
}
