package recipe

import "strings"

// FieldsOf returns the fields of a context that a recipe reads. The recipe may be nil.
func FieldsOf(r Recipe) Fields {
	reader, ok := r.(interface{ ContextFields() Fields })
	if ok {
		return reader.ContextFields()
	}
	return Fields{}
}

// ContextFields returns f, so that FieldsOf finds it in a recipe that embeds it.
func (f Fields) ContextFields() Fields { return f }

// IsKeyOf reports whether a context's key holds the field, for all items or for some.
func IsKeyOf(key, field string) bool { return key == field || strings.HasSuffix(key, "."+field) }
