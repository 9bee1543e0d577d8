/*
 * HTML and SVG as a tree, in which text can never become markup. An element is the JSON array
 * [tag, {attributes}, children...], whose children are elements or strings. web/kernels.js builds
 * the same tree in the browser.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

/** Adds it to `parent`, which then owns it. `parent`, `class` and `text` may each be NULL. */
json_t *add_element(json_t *parent, const char *tag, const char *class, const char *text);

/** The same with a formatted text. */
json_t *add_formatted(json_t *parent, const char *tag, const char *class, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void add_text(json_t *element, const char *text);

/** These return the element. */
json_t *set_attribute(json_t *element, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
json_t *set_number(json_t *element, const char *name, double value);

/** Appends what is valid both as HTML and as XML. */
void append_element(GString *out, const json_t *element);
