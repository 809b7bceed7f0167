package home_test

import _ "github.com/edgerule/edgerule/internal/kind" // registers the kinds
