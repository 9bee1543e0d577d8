import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['build*/']},
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', {code: 100}],
      'max-lines': ['error', 500],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'semi': 'error',
      // Text from a capture must never be parsed as markup.
      'no-restricted-properties': ['error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({property}))],
    },
  },
  {
    files: ['web/*.js'],
    languageOptions: {globals: globals.browser},
    rules: {'max-lines-per-function': ['error', 60]},
  },
  // Tests also hold functions that run in the page.
  {files: ['tests/**/*.js'], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
