// What every page does. A page's own behaviour is a module of its own.
import "./keys.js";
import "./requests.js";
import "./toasts.js";
import "./widgets.js";
