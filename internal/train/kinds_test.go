package train_test

import _ "github.com/edgerule/edgerule/internal/kind/trainers" // registers the kinds
