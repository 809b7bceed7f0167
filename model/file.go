// Package model loads a model file, and decides with the rule that it describes.
package model

import "github.com/edgerule/edgerule/internal/rule/model"

// Model is a valid model file: the problem, the feature recipe and the weights.
// It never changes, so goroutines may share it.
type Model model.Model

// Load reads the model file at path. It refuses a truncated, altered or newer
// file with an error that says which.
func Load(path string) (*Model, error) {
	m, err := model.Load(path)
	return (*Model)(m), err
}

// Parse is [Load] for a file's bytes. It keeps them, so the caller must not change them.
func Parse(data []byte) (*Model, error) {
	m, err := model.Parse(data)
	return (*Model)(m), err
}

// Save replaces the file at path with the model, whole or not at all.
func (m *Model) Save(path string) error { return m.core().Save(path) }

// Bytes returns the model's file. The caller must not change it.
func (m *Model) Bytes() []byte { return m.core().Bytes() }

// ID returns the name that plans, decisions and logs know the model by.
func (m *Model) ID() string { return m.core().ID() }

// Spec returns the spec as TOML, with the defaults that it was trained under.
func (m *Model) Spec() string { return m.core().Spec() }

func (m *Model) core() *model.Model { return (*model.Model)(m) }
