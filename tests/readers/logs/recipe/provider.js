// A mock provider, which fails on products.
module.exports = class {
  id = () => "mock";
  callApi = async (prompt) => (prompt.includes("*") ? { error: "down" } : { output: "1+8" });
};
