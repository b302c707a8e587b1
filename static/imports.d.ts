declare module "*.css";
declare module "*.svg" {
  const address: string;
  export default address;
}
declare module "*.ftl" {
  const source: string;
  export default source;
}
