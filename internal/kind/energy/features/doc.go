// Package features holds the battery's recipes, which turn prices and loads into a predictor's inputs.
package features
