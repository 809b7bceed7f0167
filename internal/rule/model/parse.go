package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// maxObjects caps the JSON objects in one metadata value. Two bytes of text can ask for a hundred of memory.
const maxObjects = 100_000

var (
	errTooLarge = fmt.Errorf("the model file is larger than the limit of %d MiB", MaxBytes>>20)
	errForeign  = errors.New("not an edgerule model file")
)

// Parse reads a model file's bytes, and keeps them. It refuses a truncated,
// altered or newer file with an error that says which.
func Parse(data []byte) (*Model, error) {
	file, err := verify(data)
	if err != nil {
		return nil, err
	}
	m := &Model{spec: file.Metadata["spec"], checksum: file.Metadata["sha256"], data: data}
	m.parts, err = decode(file)
	if err == nil {
		_, err = m.NewRule()
	}
	if err != nil {
		return nil, fmt.Errorf("the model cannot be used: %w", err)
	}
	return m, nil
}

func verify(data []byte) (safetensors.File, error) {
	if len(data) > MaxBytes {
		return safetensors.File{}, errTooLarge
	}
	file, err := safetensors.Parse(data)
	version, _ := strconv.Atoi(file.Metadata["format_version"])
	stated := file.Metadata["sha256"]
	switch {
	case file.Metadata["format"] == formatName && version > FormatVersion:
		return file, fmt.Errorf("the model file is newer than this program: its format is version %d, and this reads up to %d", version, FormatVersion)
	case errors.Is(err, safetensors.ErrForeign) && bytes.Contains(data, []byte(`"format":"`+formatName+`"`)):
		return file, fmt.Errorf("the model file is %w: its start is wrong", safetensors.ErrDamaged)
	case errors.Is(err, safetensors.ErrForeign), file.Metadata != nil && !bytes.Contains(data, []byte(formatName)) && stated == "":
		return file, errForeign
	case err != nil:
		return file, fmt.Errorf("the model file is %w", err)
	}
	at, sum := checksum(data, stated)
	if at < 0 || sum != stated {
		return file, fmt.Errorf("the model file is %w: its SHA-256 checksum does not match its content", safetensors.ErrDamaged)
	}
	if file.Metadata["format"] != formatName || version < 1 {
		return file, errForeign
	}
	return file, nil
}

func decode(file safetensors.File) (Parts, error) {
	parts := Parts{Decoder: file.Metadata["decoder"], Arrays: map[string]safetensors.Tensor{}}
	for key, text := range file.Metadata {
		if strings.Count(text, "{") > maxObjects {
			return parts, fmt.Errorf("its %.40q has more than the limit of %d entries", key, maxObjects)
		}
	}
	document, err := spec.Parse("its spec", []byte(file.Metadata["spec"]))
	if err != nil {
		return parts, err
	}
	parts.Problem, err = ParseProblem(document)
	if err != nil {
		return parts, err
	}
	for key, target := range map[string]any{"provenance": &parts.Provenance, "example": &parts.Example} {
		text, ok := file.Metadata[key]
		if !ok {
			continue
		}
		if err := json.Unmarshal([]byte(text), target); err != nil {
			return parts, fmt.Errorf("its %s: %w", key, err)
		}
	}
	for name, tensor := range file.Tensors {
		short, ok := strings.CutPrefix(name, decoderPrefix)
		if ok {
			parts.Arrays[short] = tensor
		}
	}
	recipeName := file.Metadata["recipe"]
	if recipeName != "" {
		parts.Recipe, err = recipe.Parse(parts.Problem.Recipes(), recipeName, []byte(file.Metadata["recipe_settings"]))
		if err != nil {
			return parts, err
		}
	}
	if file.Metadata["predictor"] != "" {
		parts.Predictor, parts.HalfPrecision, err = takePredictor(file)
	}
	return parts, err
}
