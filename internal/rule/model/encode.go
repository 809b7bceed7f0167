package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// FormatVersion is the version of the files that this package writes, and the newest that it reads.
const FormatVersion = 1

const (
	formatName      = "edgerule"
	predictorPrefix = "predictor."
	decoderPrefix   = "decoder."
	checksumField   = `"sha256":"`
)

// blankChecksum replaces the checksum while the file is hashed.
var blankChecksum = strings.Repeat("0", 2*sha256.Size)

func encode(parts Parts) ([]byte, error) {
	specText, err := toml.Marshal(parts.Problem)
	if err != nil {
		return nil, err
	}
	file := safetensors.File{
		Metadata: map[string]string{
			"format": formatName, "format_version": strconv.Itoa(FormatVersion), "sha256": blankChecksum,
			"spec": string(specText), "decoder": parts.Decoder,
		},
		Tensors: map[string]safetensors.Tensor{},
	}
	documents := map[string]any{"provenance": parts.Provenance}
	if parts.Recipe != nil {
		file.Metadata["recipe"] = parts.Recipe.Name()
		documents["recipe_settings"] = parts.Recipe
	}
	if parts.Example != nil {
		documents["example"] = parts.Example
	}
	for key, document := range documents {
		text, err := json.Marshal(document)
		if err != nil {
			return nil, fmt.Errorf("the model's %s cannot be stored: %w", key, err)
		}
		file.Metadata[key] = string(text)
	}
	if parts.Predictor != nil {
		putPredictor(file, parts.Predictor, parts.HalfPrecision)
	}
	for name, array := range parts.Arrays {
		file.Tensors[decoderPrefix+name] = array
	}
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	at, sum := checksum(data, blankChecksum)
	copy(data[at:], sum)
	return data, nil
}

// checksum returns the offset of the stated checksum in data, and the SHA-256 of the whole file with
// zeros at that offset. The offset is -1 if the checksum is not found.
func checksum(data []byte, stated string) (at int, sum string) {
	at = bytes.Index(data, []byte(checksumField+stated))
	if at < 0 || len(stated) != len(blankChecksum) {
		return -1, ""
	}
	at += len(checksumField)
	hash := sha256.New()
	hash.Write(data[:at])
	hash.Write([]byte(blankChecksum))
	hash.Write(data[at+len(stated):])
	return at, hex.EncodeToString(hash.Sum(nil))
}
